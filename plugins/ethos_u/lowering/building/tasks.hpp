// Work of any size and stride, emitted as tasks that the hardware can run.
#pragma once

#include "ethos_u/lowering/building/builder.hpp"

namespace carina::ethos_u {

/// A convolution, depthwise convolution or pool with any stride, dilation and padding; also a
/// ReduceSum. A kernel that upscales or repeats the edge must be legal as it is.
void emit_window(Builder& builder, TaskKind kind, const Kernel& kernel, const View& input,
                 const View& output, Arithmetic arithmetic);

/// `a` (op) `b`. Either or both may be broadcast along axes of size 1, or be constant. Write
/// `arithmetic` as if nothing were swapped: `input_zero_point` is a's, `second_zero_point` b's.
void emit_binary(Builder& builder, TaskKind kind, const View& a, const View& b, const View& output,
                 Arithmetic arithmetic);
/// `a` (op) `value`, a stored value of a's type; with `arithmetic.swapped`, `value` (op) `a`.
void emit_scalar(Builder& builder, TaskKind kind, const View& a, int64_t value, const View& output,
                 Arithmetic arithmetic);
/// LeakyRelu, Abs, CountLeadingZeros; or AveragePool, to rescale, clamp or apply a table or curve.
void emit_unary(Builder& builder, TaskKind kind, const View& input, const View& output,
                Arithmetic arithmetic);

/// The 8-bit function that has these 256 results, from the input type's minimum up.
void emit_function(Builder& builder, const View& input, const View& output, Bytes results);
/// Each channel times its own factor of -255..255, under `arithmetic.output_scale`. Unlike an
/// elementwise task, it can scale to 32 bits.
void emit_channel_factors(Builder& builder, const View& input, const View& output,
                          std::vector<int16_t> factors, Arithmetic arithmetic);

/// Copies elements of any one size, in order. The shapes may differ, and the strides be anything,
/// but no two elements of `to` may share a place.
void emit_copy(Builder& builder, const Strided& from, const Strided& to);
void emit_copy(Builder& builder, const View& from, const View& to);
/// The same for a `from` whose whole buffer has been written. That lets a convolution, which also
/// reads the bytes between the elements, do the transposing.
void emit_move(Builder& builder, const Strided& from, const Strided& to);
/// `value` as a task's input; moved to a temporary if no view will do.
View view_or_copy(Builder& builder, const Strided& value, Shape4 shape);
/// Output channel c is input channel `picks[c]`.
void emit_channel_picks(Builder& builder, const View& input, const View& output,
                        const std::vector<int>& picks);
/// A dense copy of `input`, made by tasks whose own inputs are in order (see `is_in_order`).
View copy_in_order(Builder& builder, const View& input);

/// Writes one stored value everywhere.
void emit_fill(Builder& builder, int64_t value, const Strided& to);
void emit_fill(Builder& builder, int64_t value, const View& to);

} // namespace carina::ethos_u
