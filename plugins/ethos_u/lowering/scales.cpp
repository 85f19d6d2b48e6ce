#include "ethos_u/lowering/scales.hpp"

#include "ethos_u/lowering/constraints.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace carina::ethos_u {

Bounds bounds_of(DataType type) {
    switch (type) {
    case DataType::Int8: return {INT8_MIN, INT8_MAX};
    case DataType::UInt8: return {0, UINT8_MAX};
    case DataType::Int16: return {INT16_MIN, INT16_MAX};
    case DataType::UInt16: return {0, UINT16_MAX};
    default: return {INT32_MIN, INT32_MAX};
    }
}

int saturate(double value, DataType type) {
    const auto [min, max] = bounds_of(type);
    return value >= max ? max : value > min ? static_cast<int>(value) : min;
}

Bounds real_bounds(float low, float high, const Tensor& tensor) {
    const auto stored = [&](float real) {
        return saturate(double{std::round(real / scale_of(tensor))} + zero_point_of(tensor),
                        tensor.type);
    };
    return {stored(low), stored(high)};
}

Bounds activation_bounds(Activation activation, const Tensor& output) {
    switch (activation) {
    case Activation::Relu: return real_bounds(0, INFINITY, output);
    case Activation::Relu6: return real_bounds(0, 6, output);
    case Activation::ReluMinus1To1: return real_bounds(-1, 1, output);
    default: return bounds_of(output.type);
    }
}

float scale_of(const Tensor& tensor) {
    return tensor.quantisation.scales.empty() ? 1 : tensor.quantisation.scales[0];
}

int zero_point_of(const Tensor& tensor) {
    const std::vector<int64_t>& zero_points = tensor.quantisation.zero_points;
    return zero_points.empty() ? 0 : static_cast<int>(zero_points[0]);
}

bool same_quantisation(const Tensor& a, const Tensor& b) {
    return scale_of(a) == scale_of(b) && zero_point_of(a) == zero_point_of(b);
}

Scale quantise_scale(double real) {
    if (!(real >= 0 && real < 0x1p30)) {
        refuse_scale(fmt::format("one is {:g}", real));
    }
    int exponent = 0;
    int64_t multiplier = std::llround(std::frexp(real, &exponent) * 0x1p31);
    if (multiplier == int64_t{1} << 31) {
        multiplier /= 2;
        ++exponent;
    }
    return exponent < -31 ? Scale{0, 31} : Scale{static_cast<uint32_t>(multiplier), 31 - exponent};
}

Scale narrowed_scale(Scale scale) {
    if (scale.shift < 16) {
        refuse_scale(fmt::format("one is {:g}, and 16-bit data allows less than 2^15",
                                 std::ldexp(scale.multiplier, -scale.shift)));
    }
    return {std::min<uint32_t>((scale.multiplier + (1U << 15)) >> 16, INT16_MAX), scale.shift - 16};
}

std::optional<int> power_of_two(float scale) {
    const float exponent = std::log2(scale);
    const float whole = std::round(exponent);
    return std::abs(exponent - whole) < 1e-3F ? std::optional(static_cast<int>(whole))
                                              : std::nullopt;
}

Scale dividing_scale(int64_t count) {
    if (count == 1) {
        return {};
    }
    const int bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(count - 1)));
    return {static_cast<uint32_t>((((int64_t{1} << 31) + 1) << bits) / count), 31 + bits};
}

int64_t apply_scale(int64_t value, Scale scale, Rounding rounding) {
    const __int128 product = static_cast<__int128>(value) * scale.multiplier;
    const __int128 unit = static_cast<__int128>(1) << scale.shift;
    if (rounding == Rounding::Truncate) {
        return static_cast<int64_t>(product / unit);
    }
    const bool twice = rounding == Rounding::Double && scale.shift > 31;
    const int nudge = !twice ? 0 : product >= 0 ? 1 << 30 : -(1 << 30);
    return static_cast<int64_t>((product + unit / 2 + nudge) >> scale.shift);
}

int requantise(int64_t value, Scale scale, const Tensor& output, Bounds bounds) {
    return bounds.clamp(apply_scale(value, scale) + zero_point_of(output));
}

Arithmetic arithmetic_between(const Tensor& input, const Tensor& output, Activation activation) {
    Arithmetic arithmetic;
    arithmetic.input_zero_point = zero_point_of(input);
    arithmetic.output_zero_point = zero_point_of(output);
    const Bounds bounds = activation_bounds(activation, output);
    arithmetic.clamp_min = bounds.min;
    arithmetic.clamp_max = bounds.max;
    return arithmetic;
}

Bytes pack_integers(DataType type, std::span<const int64_t> values) {
    std::vector<uint8_t> bytes;
    bytes.reserve(values.size() * static_cast<size_t>(size_of(type)));
    for (const int64_t value : values) {
        for (int byte = 0; byte < size_of(type); ++byte) {
            bytes.push_back(static_cast<uint8_t>(value >> (8 * byte)));
        }
    }
    return Bytes(std::move(bytes));
}

Bytes interpolating_table(std::span<const int64_t> samples) {
    std::vector<int64_t> entries;
    for (size_t i = 0; i + 1 < samples.size(); ++i) {
        const int64_t slope = samples[i + 1] - samples[i];
        if (slope < INT16_MIN || slope > INT16_MAX) {
            refuse_scale(fmt::format("the table jumps by {} between two entries", slope));
        }
        entries.insert(entries.end(), {samples[i], slope});
    }
    return pack_integers(DataType::Int16, entries);
}

template <class Real>
std::vector<int64_t> reference_samples(Real input_scale, int input_zero_point, Real output_scale,
                                       int output_zero_point, const RealFunction<Real>& function) {
    const auto real = [](Real scale, int stored) { return scale * static_cast<Real>(stored); };
    const Real first = real(input_scale, INT16_MIN - input_zero_point);
    const Real last = real(input_scale, INT16_MAX - input_zero_point);
    const Real step = (last - first) / 512;
    const Real gain = 65536 / (real(output_scale, INT16_MAX - output_zero_point) -
                               real(output_scale, INT16_MIN - output_zero_point));
    const auto at = [&](Real x) { return function(x) * gain; };

    std::vector<int64_t> samples;
    for (int i = 0; i < 512; ++i) {
        // Each sample gives way by half the error that interpolation makes at its midpoint.
        const Real x = first + real(step, i);
        const Real sample = std::round(at(x));
        const Real line = std::round((at(first + real(step, i + 1)) + sample) / 2);
        const Real error = line - std::round(at(x + step / 2));
        const Real corrected = sample - std::round(error / 2);
        samples.push_back(saturate(std::isnan(corrected) ? sample : corrected, DataType::Int16));
    }
    samples.push_back(saturate(std::round(at(last)), DataType::Int16));
    return samples;
}
template std::vector<int64_t> reference_samples(float, int, float, int, const RealFunction<float>&);
template std::vector<int64_t> reference_samples(double, int, double, int,
                                                const RealFunction<double>&);

} // namespace carina::ethos_u
