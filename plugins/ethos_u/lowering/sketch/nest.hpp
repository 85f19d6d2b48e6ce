// A copy as nested loops, and its cutting into the four that a task has.
#pragma once

#include "ethos_u/lowering/sketch/strided.hpp"

#include <functional>

namespace carina::ethos_u {

/// One loop, with its strides in bytes.
struct Loop {
    int size = 1;
    int64_t from = 0, to = 0;
};

/// `from` and `to` give the buffers, types and offsets; their shapes mean nothing.
struct Nest {
    View from, to;
    std::vector<Loop> loops; ///< Outermost first; none of size 1, and no `from` is negative.
};

/// Of two values with the same axes.
Nest nest_of(const Strided& from, const Strided& to);
/// Joins the loops that are consecutive on both sides.
void join_loops(Nest& nest);
/// Removes and returns the innermost loop that `wanted` picks, or else one of size 1.
Loop take_loop(Nest& nest, const std::function<bool(const Loop&)>& wanted);

/// Gives the `count` longest loops to the views' n, y and x (or with 2, to n and x), and calls
/// `visit` for each round of the others. The views keep whatever else `nest` has set.
void for_each_part(Nest nest, size_t count,
                   const std::function<void(const View& from, const View& to)>& visit);

} // namespace carina::ethos_u
