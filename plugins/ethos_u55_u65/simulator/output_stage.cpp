#include "ethos_u55_u65/simulator/output_stage.hpp"

#include <carina/error.hpp>

#include <cmath>
#include <cstring>

namespace carina::ethos_u::decoded {
namespace {

/// The sigmoid at steps of 1/24, in units of 1/65536. Tanh is the same curve at twice the input.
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

// Both take units of 1/12288 and give units of 1/32768.
int64_t sigmoid_of(int64_t x) {
    const int64_t y = interpolate_curve(std::abs(x), 9, 0x7FFF << 10);
    return (x >= 0 ? y + 512 : (1 << 25) - y + 511) >> 10;
}

int64_t tanh_of(int64_t x) {
    const int64_t y = interpolate_curve(std::abs(x), 8, 0xFFFF << 8);
    return (x >= 0 ? y - (1 << 23) + 128 : (1 << 23) - y + 127) >> 8;
}

template <class Entry> Entry entry_at(const uint8_t* table, int index) {
    Entry entry;
    std::memcpy(&entry, table + index * sizeof entry, sizeof entry);
    return entry;
}

int32_t interpolate_table(const uint8_t* table, int32_t value) {
    const auto [base, slope] = entry_at<std::array<int16_t, 2>>(table, (value >> 7) + 256);
    const int32_t result = base + ((slope * (value & 127) + 64) >> 7);
    if (result < INT16_MIN || result > INT16_MAX) {
        throw Error("a table's interpolation overflows 16 bits, and the result is not known");
    }
    return result;
}

} // namespace

OutputStage::OutputStage(const KernelOperation& kernel, CallMemory& memory,
                         std::vector<int32_t>* observed)
    : kernel_(kernel), memory_(memory), observed_(observed), results_(kernel.ofm.depth),
      stored_(kernel.ofm.depth) {}

void OutputStage::clamp_results(int64_t zero_point, int64_t low, int64_t high) {
    std::ranges::transform(results_, stored_.begin(), [=](int64_t result) {
        return static_cast<int32_t>(std::min(std::max(result + zero_point, low), high));
    });
}

void OutputStage::look_up() {
    const FeatureMap& ofm = kernel_.ofm;
    const uint8_t* table = memory_.table(kernel_.table_slot);
    const bool wide = ofm.element_bytes == 4;
    const int lowest = wide ? INT8_MIN : static_cast<int>(ofm.lowest());
    clamp_results(ofm.zero_point, lowest, wide ? INT8_MAX : ofm.highest());
    for (int32_t& value : stored_) {
        value = wide                     ? entry_at<int32_t>(table, value - lowest)
                : ofm.element_bytes == 2 ? interpolate_table(table, value)
                : ofm.is_signed          ? entry_at<int8_t>(table, value - lowest)
                                         : entry_at<uint8_t>(table, value - lowest);
    }
}

void OutputStage::store(int y, int x) {
    const code::Activation activation = kernel_.activation;
    if (activation == code::Activation::Tanh || activation == code::Activation::Sigmoid) {
        std::ranges::transform(results_, results_.begin(),
                               activation == code::Activation::Tanh ? tanh_of : sigmoid_of);
    }
    if (kernel_.uses_table()) {
        look_up();
    } else if (kernel_.ofm.element_bytes == 4) {
        clamp_results(0, INT32_MIN, INT32_MAX);
    } else {
        clamp_results(kernel_.ofm.zero_point, kernel_.clamp_min, kernel_.clamp_max);
    }
    memory_.write(kernel_.ofm, y, x, stored_);
    if (observed_ != nullptr) {
        observed_->insert(observed_->end(), stored_.begin(), stored_.end());
    }
}

} // namespace carina::ethos_u::decoded
