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
