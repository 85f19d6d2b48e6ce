// Sources that put compiled models into firmware: C++ for TFLite Micro, or C for the driver alone.
#pragma once

#include <carina/exporter.hpp>

namespace carina::firmware {

/// One inference for a board to repeat.
struct Sample {
    std::vector<Bytes> inputs, outputs;
};

struct Model {
    const Compilation& compilation;
    std::string name; ///< Of its namespace, or the prefix of its names in C.
    std::optional<Sample> sample;

    [[nodiscard]] const Graph& graph() const { return compilation.binary.model; }
    [[nodiscard]] const MemorySystem& memory() const { return compilation.target.memory; }
};

/// What every generated file is made from. The models share an arena, and agree on the driver.
struct Sources {
    std::vector<Model> models;
    std::string name; ///< The stem of the files.

    /// The comment that opens a file.
    [[nodiscard]] std::string banner() const;
    [[nodiscard]] OutputFile file(std::string_view suffix, const std::string& text) const;
    /// Of each writable memory: at least a line of the CPU's data cache.
    [[nodiscard]] int alignment() const;
};

/// Without `input_paths`, the inputs are fixed noise.
Sample sample_of(const Compilation& compilation, const Simulator& simulator,
                 const std::vector<std::string>& input_paths);

/// The scale and zero point of a tensor that has one of each; else both 0.
std::pair<float, int32_t> scaling_of(const Tensor& tensor);
/// The parts that the firmware copies to SRAM, in the order in which they lie there: the constants
/// of the resident region, and then each call's commands. Each starts on a multiple of 16.
struct ResidentPart {
    Bytes bytes;
    int64_t offset = 0;
    int base_address = -1; ///< As the driver numbers them; -1 for commands.
};
std::vector<ResidentPart> resident_parts(const Compilation& compilation);

/// The driver's settings.
OutputFile driver_file(const Sources& sources);
/// For TFLite Micro: the models' arrays, and the header that describes them.
std::vector<OutputFile> micro_files(const Sources& sources);
std::vector<OutputFile> micro_self_test_files(const Sources& sources);
/// For the driver alone.
std::vector<OutputFile> c_files(const Sources& sources);

} // namespace carina::firmware
