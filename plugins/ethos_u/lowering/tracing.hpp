// Finds the tensors whose every element is a function of one 8-bit value, through any chain of
// pointwise operators, forks that meet again, and floats; or of one int16, through floats alone.
#pragma once

#include "ethos_u/lowering/rules/rule.hpp"

#include <memory>

namespace carina::ethos_u {

struct Dependence {
    TensorId root{};            ///< The nearest quantised tensor on which the elements depend.
    std::vector<double> values; ///< One for each of the root's, from its minimum up.

    [[nodiscard]] bool is_wide() const { return values.size() > 256; }
};

class Tracer {
public:
    explicit Tracer(const Graph& graph) : graph_(graph), traces_(graph.tensors.size()) {}

    /// Traces the output of a pointwise operator, if its operands allow. Call it in graph order.
    void follow(const Node& node, const Rule& rule);
    [[nodiscard]] const std::optional<Dependence>& trace(TensorId tensor) const {
        return traces_[tensor];
    }

private:
    /// The ways to see a tensor as a function, nearest root first.
    [[nodiscard]] std::vector<Dependence> lineage(TensorId tensor, size_t depth) const;

    const Graph& graph_;
    IdVector<TensorId, std::optional<Dependence>> traces_;
};

/// The bytes of a trace whose values have 8 bits.
Bytes table_of(const Dependence& trace);

} // namespace carina::ethos_u
