// A model's other graphs: the bodies of its loops and branches, and its further entry points.
//
// Each is compiled on its own, innermost first, with its arena at 0. Its caller is given one more
// output of that size, which the planner places like any other. Since commands count from their
// call's scratch tensor, moving the body there changes only the offsets of its tensors.
#pragma once

#include <carina/exporter.hpp>

#include <functional>
#include <map>

namespace carina {

class Bodies {
public:
    /// Compiles one body. It is given the position that the result will have in
    /// `Compilation::bodies`.
    using Compile = std::function<Compilation(const Graph& body, size_t position)>;

    /// With a `refusal`, they all stay on the CPU for that reason.
    void compile(const Graph& main, const std::optional<Fallback>& refusal, const Compile& one);
    [[nodiscard]] bool use_the_npu() const;
    /// Gives each calling operator its further output.
    void reserve(Graph& graph) const;
    /// Takes those outputs away again, and puts the bodies and their calls in the main result.
    void join(Compilation& main) &&;

private:
    struct Body {
        Compilation compiled;
        int callers = 0;
        int64_t arena_bytes = 0; ///< 0 unless it is planned.
    };

    [[nodiscard]] int64_t reserved_bytes(const Operator& op) const;
    void place_callees(Graph& model);

    std::map<int, Body> bodies_;
    std::vector<int> order_; ///< Innermost first.
    std::map<int, int64_t> offsets_;
};

} // namespace carina
