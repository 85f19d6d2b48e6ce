#include "ethos_u/instruments/observations.hpp"

#include <cmath>

namespace carina::ethos_u::decoded {

void Observations::add_constants(size_t job, const Filter& filter,
                                 std::span<const ChannelRecord> channels) {
    if (!constants) {
        return;
    }
    const size_t count =
        filter.depthwise ? filter.values.size() / filter.row_length : filter.row_length;
    for (size_t channel = 0; channel < channels.size(); ++channel) {
        const auto& [bias, scaling] = channels[channel];
        ChannelConstants noted{.job = static_cast<int64_t>(job),
                               .bias = bias,
                               .scale = std::ldexp(scaling.multiplier, -scaling.shift)};
        for (size_t i = 0; i < count; ++i) {
            const int64_t weight =
                filter.depthwise ? filter.row(i)[channel] : filter.row(channel)[i];
            noted.weight_sums[0] += weight != 0 ? 1 : 0;
            noted.weight_sums[1] += weight;
            noted.weight_sums[2] += weight * weight;
        }
        constants->push_back(noted);
    }
}

} // namespace carina::ethos_u::decoded
