// Fixed-point scales, made and applied as the reference kernels do it.
#pragma once

#include "ethos_u/arithmetic.hpp"

#include <carina/graph.hpp>

#include <functional>

namespace carina::ethos_u {

/// Stored values from `min` to `max`, both included.
struct Bounds {
    int min = 0, max = 0;

    [[nodiscard]] constexpr int clamp(int64_t value) const {
        return value < min ? min : value > max ? max : static_cast<int>(value);
    }
    bool operator==(const Bounds&) const = default;
};

/// Of an 8 or 16-bit type; int32's for any other.
Bounds bounds_of(DataType type);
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

/// `real` as a 31-bit multiplier; its shift is 31 minus the reference kernels' exponent. Below
/// 2^-32 the multiplier is 0. Calls `refuse_scale` if it is negative, not finite or too large.
Scale quantise_scale(double real);
/// The 15-bit form with which the reference scales a 64-bit accumulator; use `Rounding::Natural`.
Scale narrowed_scale(Scale scale);
/// The exponent of a scale that the reference kernels take for a power of two.
std::optional<int> power_of_two(float scale);
/// Divides by `count`, with ties away from zero.
Scale dividing_scale(int64_t count);
/// What the hardware makes of `value`. With `Rounding::Double`, so do the reference kernels.
int64_t apply_scale(int64_t value, Scale scale, Rounding rounding = Rounding::Double);

/// `value` times `scale` in `output`'s stored values, within `bounds`.
int requantise(int64_t value, Scale scale, const Tensor& output, Bounds bounds);

/// The zero points of `input` and `output`, and the clamp of the activation.
Arithmetic arithmetic_between(const Tensor& input, const Tensor& output,
                              Activation activation = Activation::None);

/// Little-endian elements of an integer type: a table, or a constant's data.
Bytes pack_integers(DataType type, std::span<const int64_t> values);
/// The 2 KiB table that interpolates between 513 int16 samples. Calls `refuse_scale` if two
/// neighbours differ by more than an int16 holds.
Bytes interpolating_table(std::span<const int64_t> samples);
template <class Real> using RealFunction = std::type_identity_t<std::function<Real(Real)>>;
/// The 513 samples that the reference kernels take of `function`, for these int16 scales and
/// zero points. SOFTMAX works in double precision, the others in single.
template <class Real>
std::vector<int64_t> reference_samples(Real input_scale, int input_zero_point, Real output_scale,
                                       int output_zero_point, const RealFunction<Real>& function);

} // namespace carina::ethos_u
