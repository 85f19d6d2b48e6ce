// Nearly all inputs fit 16 bits and their sums 32, and loops over those types vectorise well. The
// rest take the same loops with wider types.
#include "ethos_u55_u65/simulator/kernels.hpp"
#include "ethos_u55_u65/simulator/window.hpp"

namespace carina::ethos_u::decoded {
namespace {

/// One sum a row of the filter. Four rows at a time share the loads of the patch.
template <class Value, class Sum>
void multiply_rows(const Filter& filter, const Value* patch, std::span<Sum> sums) {
    static_assert(Filter::rows_multiple == 4);
    const size_t length = filter.row_length / Filter::length_multiple * Filter::length_multiple;
    for (size_t row = 0; row < sums.size(); row += Filter::rows_multiple) {
        const int16_t* weights = filter.row(row);
        Sum first = 0, second = 0, third = 0, fourth = 0;
        for (size_t index = 0; index < length; ++index) {
            const Sum value = patch[index];
            first += value * weights[index];
            second += value * weights[length + index];
            third += value * weights[2 * length + index];
            fourth += value * weights[3 * length + index];
        }
        sums[row] = first;
        sums[row + 1] = second;
        sums[row + 2] = third;
        sums[row + 3] = fourth;
    }
}

template <class Value, class Sum>
void convolve_as(const KernelOperation& kernel, const Values<Value>& input, const Filter& filter,
                 std::span<const ChannelRecord> channels, OutputStage& output) {
    const size_t depth = input.depth;
    std::vector<Value> patch(filter.row_length);
    std::vector<Sum> sums(round_up(channels.size(), Filter::rows_multiple));
    output.produce([&](int y, int x, std::span<int64_t> results) {
        if (kernel.kind == TaskKind::Depthwise) {
            std::ranges::fill(sums, 0);
            for_each_tap(kernel, input, y, x, [&](size_t tap, const Value* pixel) {
                const int16_t* weights = filter.row(tap);
                for (size_t channel = 0; channel < depth; ++channel) {
                    sums[channel] += Sum{pixel[channel]} * weights[channel];
                }
            });
        } else {
            std::ranges::fill(patch, 0);
            for_each_tap(kernel, input, y, x, [&](size_t tap, const Value* pixel) {
                std::copy_n(pixel, depth, &patch[tap * depth]);
            });
            multiply_rows(filter, patch.data(), std::span(sums));
        }
        for (size_t channel = 0; channel < results.size(); ++channel) {
            results[channel] = scale(accumulated(kernel, sums[channel]) + channels[channel].bias,
                                     channels[channel].scaling, kernel.rounding);
        }
    });
}

} // namespace

void convolve(const KernelOperation& kernel, const Values<int32_t>& input, const Filter& filter,
              std::span<const ChannelRecord> channels, OutputStage& output) {
    int32_t largest = 0;
    for (const int32_t value : input.elements) {
        largest = std::max(largest, value < 0 ? -value : value);
    }
    if (largest <= INT16_MAX && largest * filter.largest_sum <= INT32_MAX) {
        const Values<int16_t> narrow{
            input.width, input.depth, {input.elements.begin(), input.elements.end()}};
        convolve_as<int16_t, int32_t>(kernel, narrow, filter, channels, output);
    } else {
        convolve_as<int32_t, int64_t>(kernel, input, filter, channels, output);
    }
}

} // namespace carina::ethos_u::decoded
