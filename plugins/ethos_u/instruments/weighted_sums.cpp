// Nearly all inputs fit 16 bits and their sums 32, and loops over those types vectorise well. The
// rest take the same loops with wider types.
#include "ethos_u/instruments/weighted_sums.hpp"

#include "ethos_u/instruments/window.hpp"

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

} // namespace

WeightedSums::WeightedSums(const Window& window, const Values<int32_t>& input, const Filter& filter)
    : window_(window), input_(input), filter_(filter) {
    int32_t largest = 0;
    for (const int32_t value : input.elements) {
        largest = std::max(largest, value < 0 ? -value : value);
    }
    if (largest <= INT16_MAX && largest * filter.largest_sum <= INT32_MAX) {
        narrow_input_ = {input.width, input.depth, {input.elements.begin(), input.elements.end()}};
    }
}

template <class Value, class Sum>
void WeightedSums::add_up(const Values<Value>& input, Space<Value, Sum>& space, int y, int x,
                          std::span<int64_t> results) const {
    const size_t depth = input.depth;
    space.sums.assign(round_up(results.size(), Filter::rows_multiple), 0);
    Sum* const sums = space.sums.data();
    if (filter_.depthwise) {
        for_each_tap(window_, input, y, x, [&](size_t tap, const Value* pixel) {
            const int16_t* weights = filter_.row(tap);
            for (size_t channel = 0; channel < depth; ++channel) {
                sums[channel] += Sum{pixel[channel]} * weights[channel];
            }
        });
    } else {
        space.patch.assign(filter_.row_length, 0);
        for_each_tap(window_, input, y, x, [&](size_t tap, const Value* pixel) {
            std::copy_n(pixel, depth, &space.patch[tap * depth]);
        });
        multiply_rows(filter_, space.patch.data(), std::span(space.sums));
    }
    std::copy_n(sums, results.size(), results.begin());
}

void WeightedSums::at(int y, int x, std::span<int64_t> sums) {
    if (narrow_input_.elements.empty()) {
        add_up(input_, wide_, y, x, sums);
    } else {
        add_up(narrow_input_, narrow_, y, x, sums);
    }
}

} // namespace carina::ethos_u::decoded
