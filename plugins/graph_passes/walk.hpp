// Where the elements of a reshaped, transposed or sliced tensor lie in the one it was made from.
#pragma once

#include "edits.hpp"

namespace carina::passes {

/// Nested loops, the last one fastest, that visit a source's elements in the result's order.
struct Walk {
    struct Loop {
        int64_t count = 1, step = 0;
        bool operator==(const Loop&) const = default;
    };

    int64_t start = 0;
    std::vector<Loop> loops; ///< As few as can be.

    bool operator==(const Walk&) const = default;
};

Walk dense_walk(int64_t elements);
/// A walk of a result of that shape, as one walk for each axis; unset if a loop straddles two.
std::optional<std::vector<Walk>> by_axis(const Walk& walk, const Shape& shape);
/// Every index that it visits.
Integers indices_of(const Walk& walk);

/// Which input an operator rearranges, if it is a plain one that only does that.
std::optional<size_t> moved_input(const Graph& graph, const Operator& op);
/// The walk of that operator's output `index`, given the walk of its input.
std::optional<Walk> follow(const Graph& graph, const Operator& op, size_t index, const Walk& input);

Walk transposed_walk(const Shape& shape, const Integers& permutation);
/// A walk over `shape` that repeats elements to fill `result`.
Walk broadcast_walk(const Shape& shape, const Shape& result);
/// Those elements of a constant.
Bytes pick(const Tensor& tensor, const Integers& indices);
/// The elements of a tensor of that shape whose index along `axis` is each of `chosen` in turn.
Integers indices_along(const Shape& shape, size_t axis, const Integers& chosen);

} // namespace carina::passes
