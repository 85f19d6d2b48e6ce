#include "ethos_u/instruments/window.hpp"
#include "ethos_u55_u65/simulator/kernels.hpp"

#include <numeric>

namespace carina::ethos_u::decoded {
namespace {

void take_maximum(const KernelOperation& kernel, const Values<int32_t>& input, int y, int x,
                  std::span<int64_t> results) {
    std::ranges::fill(results, INT32_MIN);
    for_each_tap(kernel, input, y, x, [&](size_t /*tap*/, const int32_t* pixel) {
        for (size_t channel = 0; channel < results.size(); ++channel) {
            results[channel] = std::max<int64_t>(results[channel], pixel[channel]);
        }
    });
}

/// With padding the chip divides by the real taps, ties away from zero. Without, only the scale
/// divides.
void take_average(const KernelOperation& kernel, const Values<int32_t>& input, int y, int x,
                  std::span<int64_t> results) {
    std::ranges::fill(results, 0);
    int64_t count = 0;
    for_each_tap(kernel, input, y, x, [&](size_t /*tap*/, const int32_t* pixel) {
        for (size_t channel = 0; channel < results.size(); ++channel) {
            results[channel] += pixel[channel];
        }
        ++count;
    });
    for (int64_t& result : results) {
        const int64_t sum = accumulated(kernel.accumulator_bits(), result);
        result = kernel.padded() ? (sum + (sum < 0 ? -count : count) / 2) / count
                                 : scale(sum, kernel.ofm_scale, kernel.rounding);
    }
}

void sum_channels(const KernelOperation& kernel, const Values<int32_t>& input, int y, int x,
                  std::span<int64_t> results) {
    for_each_tap(kernel, input, y, x, [&](size_t /*tap*/, const int32_t* pixel) {
        const int64_t sum = std::accumulate(pixel, pixel + input.depth, int64_t{0});
        results[0] =
            scale(accumulated(kernel.accumulator_bits(), sum), kernel.ofm_scale, kernel.rounding);
    });
}

} // namespace

void pool(const KernelOperation& kernel, const Values<int32_t>& input, OutputStage& output) {
    const auto compute = kernel.kind == TaskKind::MaxPool       ? take_maximum
                         : kernel.kind == TaskKind::AveragePool ? take_average
                                                                : sum_channels;
    output.produce(
        [&](int y, int x, std::span<int64_t> results) { compute(kernel, input, y, x, results); });
}

} // namespace carina::ethos_u::decoded
