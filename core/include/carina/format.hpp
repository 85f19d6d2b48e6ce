// Model formats: the plugin components that read a file into a Graph, and write a compiled one.
#pragma once

#include <carina/error.hpp>
#include <carina/exporter.hpp>

namespace carina {

/// The sizes that the user gives an input whose file leaves some open.
struct InputShape {
    std::string name; ///< Empty: the input at this entry's position.
    std::vector<int> shape;
};

/// A format's name is also the extension of its files: "tflite". The name only tells the host
/// which format to ask first; a file's content decides.
class ModelFormat {
public:
    virtual ~ModelFormat() = default;

    /// A quick look at the first bytes.
    [[nodiscard]] virtual bool recognises(const Bytes& file) const = 0;
    /// A source model, or a compiled one. Throws `Error` if the file is of another format, damaged
    /// or past a limit. The host checks the Graph, so a reader need not check operands' shapes.
    [[nodiscard]] virtual Graph read(const Bytes& file,
                                     const std::vector<InputShape>& input_shapes) const = 0;
    /// The passes that its Graphs need. They run before the pipeline's, which a user may replace.
    [[nodiscard]] virtual std::vector<std::string> passes() const { return {}; }
    /// The format that its models are compiled to unless the user names one; empty for itself.
    [[nodiscard]] virtual std::string output_format() const { return {}; }
    /// Whether its operators can be left to a CPU. If the source's format or the output's says no,
    /// a `Fallback` is an error.
    [[nodiscard]] virtual bool has_cpu() const { return false; }

    // Only for a format that holds compiled models.

    [[nodiscard]] virtual bool understands(Feature /*feature*/) const { return false; }
    /// Marks what planning must know of the runtime, such as `Operator::borrows_memory`. It is
    /// called after the passes.
    virtual void prepare(Graph& /*graph*/) const {}
    /// The file for `compilation.binary.model`.
    [[nodiscard]] virtual Bytes write(const Compilation& /*compilation*/) const {
        throw Error("this format holds no compiled models");
    }
    /// What the runtime needs to run `compilation.file`; nothing, if it has no needs of its own.
    [[nodiscard]] virtual RuntimeNeeds needs(const Compilation& /*compilation*/) const {
        return {};
    }
};

} // namespace carina
