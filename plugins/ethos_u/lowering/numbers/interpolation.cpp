#include "ethos_u/lowering/numbers/interpolation.hpp"

#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

#include <fmt/core.h>

#include <cmath>

namespace carina::ethos_u {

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

std::vector<int64_t> reference_samples(float input_scale, int input_zero_point, float output_scale,
                                       int output_zero_point,
                                       const std::function<float(float)>& function) {
    const auto real = [](float scale, int stored) { return scale * static_cast<float>(stored); };
    const float first = real(input_scale, INT16_MIN - input_zero_point);
    const float last = real(input_scale, INT16_MAX - input_zero_point);
    const float step = (last - first) / 512;
    const float gain = 65536 / (real(output_scale, INT16_MAX - output_zero_point) -
                                real(output_scale, INT16_MIN - output_zero_point));
    const auto at = [&](float x) { return function(x) * gain; };

    std::vector<int64_t> samples;
    for (int i = 0; i < 512; ++i) {
        // Each sample gives way by half the error that interpolation makes at its midpoint.
        const float x = first + real(step, i);
        const float sample = std::round(at(x));
        const float line = std::round((at(first + real(step, i + 1)) + sample) / 2);
        const float error = line - std::round(at(x + step / 2));
        const float corrected = sample - std::round(error / 2);
        samples.push_back(saturate(std::isnan(corrected) ? sample : corrected, DataType::Int16));
    }
    samples.push_back(saturate(std::round(at(last)), DataType::Int16));
    return samples;
}
} // namespace carina::ethos_u
