#include "ethos_u/instruments/curves.hpp"

#include <carina/error.hpp>

#include <cmath>

namespace carina::ethos_u::decoded {
namespace {

/// The curve at `magnitude >> bits`, with that many more bits of fraction.
int64_t interpolate_curve(int64_t magnitude, int bits, int64_t beyond) {
    const auto& points = curve_points();
    const auto step = static_cast<size_t>(magnitude >> bits);
    if (step + 1 >= points.size()) {
        return beyond;
    }
    return (points[step] << bits) +
           (magnitude & ((1 << bits) - 1)) * (points[step + 1] - points[step]);
}

} // namespace

const std::array<int64_t, 256>& curve_points() {
    static const std::array<int64_t, 256> points = [] {
        std::array<int64_t, 256> rounded{};
        for (size_t step = 0; step < rounded.size(); ++step) {
            rounded[step] = std::llround(65536 / (1 + std::exp(-static_cast<double>(step) / 24)));
        }
        // The chip's points are one higher here.
        for (const int step : {4,  8,  12, 14, 15, 16, 17, 19, 20,  21,  22,  25,  27,  28, 29,
                               30, 31, 33, 34, 35, 37, 39, 40, 41,  43,  44,  45,  46,  49, 50,
                               54, 62, 63, 64, 66, 82, 86, 93, 100, 103, 112, 116, 135, 255}) {
            ++rounded[step];
        }
        return rounded;
    }();
    return points;
}

int64_t sigmoid_of(int64_t x) {
    const int64_t y = interpolate_curve(std::abs(x), 9, 0x7FFF << 10);
    return (x >= 0 ? y + 512 : (1 << 25) - y + 511) >> 10;
}

int64_t tanh_of(int64_t x) {
    const int64_t y = interpolate_curve(std::abs(x), 8, 0xFFFF << 8);
    return (x >= 0 ? y - (1 << 23) + 128 : (1 << 23) - y + 127) >> 8;
}

int32_t interpolate_finely(const uint8_t* table, int32_t value) {
    const auto [base, slope] = entry_at<std::array<int16_t, 2>>(table, (value >> 7) + 256);
    return base * 128 + slope * (value & 127);
}

int32_t interpolate_table(const uint8_t* table, int32_t value) {
    const int32_t result = (interpolate_finely(table, value) + 64) >> 7;
    if (result < INT16_MIN || result > INT16_MAX) {
        throw Error("a table's interpolation overflows 16 bits, and the result is not known");
    }
    return result;
}

} // namespace carina::ethos_u::decoded
