// The arithmetic of the operators on bare integers, one element at a time; see `IntegerSettings`.
// Passes fold constants with it, and lowering fills tables.
#pragma once

#include <carina/graph.hpp>

#include <functional>

namespace carina::integers {

constexpr bool is_integer_kind(OperatorKind kind) {
    return kind >= OperatorKind::IntegerConvolution && kind <= OperatorKind::Scatter;
}
/// Each element of the output follows from the elements at its own place alone.
constexpr bool is_pointwise(OperatorKind kind) {
    return kind >= OperatorKind::IntegerAdd && kind <= OperatorKind::Table;
}
/// How many of a pointwise operator's inputs, from the first on, carry those elements.
constexpr size_t operand_count(OperatorKind kind) {
    return kind == OperatorKind::Select ? 3 : kind < OperatorKind::Select ? 2 : 1;
}

inline bool is_identity(const IntegerRescale& rescale) {
    return rescale == IntegerRescale{};
}
inline bool is_scaled(const IntegerRescale& rescale) {
    return !rescale.multipliers.empty();
}
inline bool is_per_channel(const IntegerRescale& rescale) {
    return rescale.multipliers.size() > 1;
}
inline bool has_clamp(const IntegerSettings& settings) {
    return settings.clamp_min != INT32_MIN || settings.clamp_max != INT32_MAX;
}

/// `value` as the nearest that `type` holds; an int64 is taken as an int32.
int saturated(int64_t value, DataType type);
/// `channel` is the index along the last axis.
int64_t rescaled(int64_t value, const IntegerRescale& rescale, size_t channel = 0);

/// One stored result from the stored operands. Where that is undefined, it gives some value.
using Function = std::function<int(const std::array<int64_t, 3>& operands, size_t channel)>;
/// Of a pointwise operator. A Table's entries must be constant.
Function function_of(const Graph& graph, const Operator& op);

} // namespace carina::integers
