// Reducing any axes of a tensor. The hardware reduces a pool's window, or the channels of a pixel.
#pragma once

#include "ethos_u/lowering/building/tasks.hpp"

namespace carina::ethos_u {

/// An input laid out so that what is reduced is its depth, its width, or its height and width.
struct Reduction {
    View input;
    Shape4 result; ///< The input's shape, with 1 for each reduced axis.

    [[nodiscard]] bool over_depth() const { return result.c != input.shape.c; }
    [[nodiscard]] int64_t count() const { return input.shape.elements() / result.elements(); }
    /// The pool's window, unless it is `over_depth`.
    [[nodiscard]] Kernel window() const {
        return {.height = input.shape.h / result.h, .width = input.shape.w / result.w};
    }
};

/// The most taps that a pool's window may have.
inline constexpr int max_pool_taps = 65536;

/// Input 0 of an operator whose input 1 lists the axes. It is copied only if the axes are apart.
Reduction reduction_of(Builder& builder, const Node& node);
Reduction over_depth(const View& input);

/// Sums a whole 8-bit map by depthwise convolutions, and scales that by `stage`. In the lean form
/// it goes row by row into int16, so the map need not exist at once. False if a pool is as good.
bool emit_global_sum(Builder& builder, const View& input, const View& output, Arithmetic stage);

/// Turns the order of the type's values round.
View emit_complement(Builder& builder, const View& input);
/// The largest stored value of each group, in a temporary of the shape `reduction.result`.
View emit_maximum(Builder& builder, const Reduction& reduction);
View emit_minimum(Builder& builder, const Reduction& reduction);
/// The sum of each pixel's channels, as a word.
View emit_depth_sum(Builder& builder, const View& input);

} // namespace carina::ethos_u
