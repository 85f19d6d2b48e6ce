#include "ethos_u/instruments/weighted_sums.hpp"
#include "ethos_u/instruments/window.hpp"
#include "ethos_u55_u65/simulator/kernels.hpp"

namespace carina::ethos_u::decoded {

void convolve(const KernelOperation& kernel, const Values<int32_t>& input, const Filter& filter,
              std::span<const ChannelRecord> channels, OutputStage& output) {
    WeightedSums sums(kernel, input, filter);
    output.produce([&](int y, int x, std::span<int64_t> results) {
        sums.at(y, x, results);
        for (size_t channel = 0; channel < results.size(); ++channel) {
            results[channel] = scale(accumulated(kernel.accumulator_bits(), results[channel]) +
                                         channels[channel].bias,
                                     channels[channel].scaling, kernel.rounding);
        }
    });
}

} // namespace carina::ethos_u::decoded
