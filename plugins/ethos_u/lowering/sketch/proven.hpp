// What `proven_only` avoids in tasks: uses of the NPU that follow from Arm's sources, but that no
// stream of Vela's has. bench/stream_features.py finds them in any compiler's files.
#pragma once

#include "ethos_u/lowering/sketch/sketch.hpp"

namespace carina::ethos_u {

/// Whether an input's pixels and rows follow one another in memory, with or without gaps. The
/// others overlap, interleave or are transposed.
inline bool is_in_order(const View& input) {
    const int64_t pixel_bytes = int64_t{input.shape.c} * size_of(input.type);
    const int64_t row_bytes = input.shape.w > 1 ? input.shape.w * input.stride_x : pixel_bytes;
    return (input.shape.w == 1 || input.stride_x >= pixel_bytes) &&
           (input.shape.h == 1 || input.stride_y >= row_bytes);
}

/// Whether a task of this Sketch may have the input.
inline bool may_read(const Sketch& sketch, const View& input) {
    return !sketch.options.proven_only || is_in_order(input);
}

inline bool has_16_bit_zero_point(const SketchTask& task) {
    const Arithmetic& a = task.arithmetic;
    return (size_of(task.input().type) == 2 && (a.input_zero_point | a.second_zero_point) != 0) ||
           (size_of(task.output().type) == 2 && a.output_zero_point != 0);
}

} // namespace carina::ethos_u
