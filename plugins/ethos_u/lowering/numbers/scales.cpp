#include "ethos_u/lowering/numbers/scales.hpp"

#include "ethos_u/lowering/rules/constraints.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace carina::ethos_u {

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

Bounds centred_bounds(const Tensor& tensor) {
    const auto [min, max] = bounds_of(tensor.type);
    return {min - zero_point_of(tensor), max - zero_point_of(tensor)};
}

int64_t magnitude_of(const Tensor& tensor) {
    const auto [min, max] = centred_bounds(tensor);
    return std::max(-min, max);
}

std::optional<double> uniform_value(const Tensor& tensor) {
    const auto size = static_cast<size_t>(size_of(tensor.type));
    const std::string_view bytes = tensor.data.text();
    if (!tensor.constant() || !bytes.starts_with(bytes.substr(size))) {
        return std::nullopt;
    }
    if (tensor.type == DataType::Float32) {
        float value = 0;
        std::memcpy(&value, bytes.data(), sizeof value);
        return value;
    }
    if (tensor.type > DataType::Int64) {
        return std::nullopt;
    }
    return static_cast<double>(
        Tensor{.type = tensor.type, .data = tensor.data.slice(0, size)}.integers()[0]);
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

bool may_wrap(Scale scale, int64_t magnitude) {
    return scale.multiplier != 0 &&
           std::ldexp(static_cast<double>(magnitude), 31 - scale.shift) > INT32_MAX;
}

Scale checked_scale(Scale scale, int64_t magnitude) {
    if (may_wrap(scale, magnitude)) {
        refuse_wrap(fmt::format("it multiplies values of up to {} by {:g}", magnitude,
                                std::ldexp(scale.multiplier, -scale.shift)));
    }
    return scale;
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

Rounding dividing_rounding(int64_t count) {
    // A quotient that is no tie lies at least `gap` below one. The multiplier's excess lifts it by
    // up to 2^-16, and rounding twice by `nudge` more: too much for a count such as 511.
    const double gap = (count % 2 == 0 ? 1 : 0.5) / static_cast<double>(count);
    const double nudge = std::ldexp(1, 30 - dividing_scale(count).shift);
    return count == 1 || 0x1p-16 + nudge < gap ? Rounding::Double : Rounding::Natural;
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

} // namespace carina::ethos_u
