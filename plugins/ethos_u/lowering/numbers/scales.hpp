// Fixed-point scales, made and applied as the reference kernels do it.
#pragma once

#include <carina/ethos_u/bounds.hpp>
#include <carina/graph.hpp>

namespace carina::ethos_u {

constexpr bool is_8_bit(DataType type) {
    return type == DataType::Int8 || type == DataType::UInt8;
}
/// A whole number as a stored value of `type`: the nearest that it holds, and its minimum for NaN.
int saturate(double value, DataType type);
/// The stored values of the real ones from `low` to `high`, which may be infinite.
Bounds real_bounds(float low, float high, const Tensor& tensor);
/// What a fused activation leaves of a tensor's stored values.
Bounds activation_bounds(Activation activation, const Tensor& output);

/// Of a tensor with one scale; 1 and 0 if it has none.
float scale_of(const Tensor& tensor);
int zero_point_of(const Tensor& tensor);
bool same_quantisation(const Tensor& a, const Tensor& b);
/// The values that an 8 or 16-bit tensor can hold, less its zero point.
Bounds centred_bounds(const Tensor& tensor);
/// The largest magnitude among those.
int64_t magnitude_of(const Tensor& tensor);
/// The value of a constant whose elements are all the same.
std::optional<double> uniform_value(const Tensor& tensor);

/// `real` as a 31-bit multiplier; its shift is 31 minus the reference kernels' exponent. Below
/// 2^-32 the multiplier is 0. Calls `refuse_scale` if it is negative, not finite or too large.
Scale quantise_scale(double real);
/// The reference kernels shift a value by a scale's exponent in 32 bits, and wrap where the NPU
/// saturates. Whether that can happen to values of up to `magnitude`.
bool may_wrap(Scale scale, int64_t magnitude);
/// `scale` itself. Calls `refuse_wrap` if `may_wrap`.
Scale checked_scale(Scale scale, int64_t magnitude);
/// The 15-bit form with which the reference scales a 64-bit accumulator; use `Rounding::Natural`.
Scale narrowed_scale(Scale scale);
/// The exponent of a scale that the reference kernels take for a power of two.
std::optional<int> power_of_two(float scale);
/// Divides by `count`, with ties away from zero.
Scale dividing_scale(int64_t count);
/// The rounding under which that is exact for sums of `count` 16-bit values: up to
/// `max_odd_divisor` of them, or an even number up to twice that.
Rounding dividing_rounding(int64_t count);
inline constexpr int max_odd_divisor = 32768;
/// What the hardware makes of `value`. With `Rounding::Double`, so do the reference kernels.
int64_t apply_scale(int64_t value, Scale scale, Rounding rounding = Rounding::Double);

/// `value` times `scale` in `output`'s stored values, within `bounds`.
int requantise(int64_t value, Scale scale, const Tensor& output, Bounds bounds);

/// The zero points of `input` and `output`, and the clamp of the activation.
Arithmetic arithmetic_between(const Tensor& input, const Tensor& output,
                              Activation activation = Activation::None);

/// Little-endian elements of an integer type: a table, or a constant's data.
Bytes pack_integers(DataType type, std::span<const int64_t> values);

} // namespace carina::ethos_u
