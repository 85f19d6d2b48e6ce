// The kernels that read several inputs for each result.
#include "ethos_u/instruments/weighted_sums.hpp"
#include "ethos_u/instruments/window.hpp"
#include "ethos_u85/simulator/kernels.hpp"

#include <numeric>

namespace carina::ethos_u85::decoded {
namespace {

using code::Pool;

/// Calls `visit(tap, value, accumulator)` for each real value under the window of a pixel.
template <class Visit>
void for_each_value(const KernelOperation& kernel, const Values<int32_t>& input, int y, int x,
                    std::span<int64_t> pixel, Visit visit) {
    for_each_tap(kernel, input, y, x, [&](size_t tap, const int32_t* values) {
        for (size_t channel = 0; channel < pixel.size(); ++channel) {
            visit(tap, values[channel], pixel[channel]);
        }
    });
}

void take_extreme(const KernelOperation& kernel, const Values<int32_t>& input, int y, int x,
                  std::span<int64_t> pixel) {
    const bool largest = kernel.opcode.is(Pool::Max);
    for_each_value(kernel, input, y, x, pixel, [&](size_t /*tap*/, int64_t value, int64_t& best) {
        best = largest ? std::max(best, value) : best == no_value ? value : std::min(best, value);
    });
    if (!kernel.keeps_accumulators && pixel[0] == no_value) {
        throw Error("a window has nothing but padding, and the result is not known");
    }
}

void take_sum(const KernelOperation& kernel, const Values<int32_t>& input, int y, int x,
              std::span<int64_t> pixel) {
    size_t values = 0;
    for_each_value(kernel, input, y, x, pixel, [&](size_t /*tap*/, int64_t value, int64_t& sum) {
        sum += value;
        ++values;
    });
    const auto count =
        static_cast<int64_t>(kernel.opcode.is(Pool::Average) ? values / pixel.size() : 1);
    for (int64_t& sum : pixel) {
        sum = accumulated(kernel.accumulator_bits, sum);
        sum = count > 1 ? (sum + (sum < 0 ? -count : count) / 2) / count : sum;
    }
}

void sum_channels(const KernelOperation& kernel, const Values<int32_t>& input, int y, int x,
                  std::span<int64_t> pixel) {
    for_each_tap(kernel, input, y, x, [&](size_t /*tap*/, const int32_t* values) {
        pixel[0] = accumulated(kernel.accumulator_bits,
                               std::accumulate(values, values + input.depth, pixel[0]));
    });
}

/// The first of the largest values wins. Its place stands above 16 bits that are then shifted out.
void find_maximum(const KernelOperation& kernel, const Values<int32_t>& input, int y, int x,
                  std::span<int64_t> pixel) {
    std::vector<int64_t> largest(pixel.size(), no_value);
    for_each_value(kernel, input, y, x, pixel, [&](size_t tap, int64_t value, int64_t& place) {
        if (int64_t& best = largest[&place - pixel.data()]; value > best) {
            best = value;
            place = static_cast<int64_t>(tap) << 16;
        }
    });
}

/// The two neighbours of a sample along one axis, and the weight of the second.
struct Sample {
    int first = 0, second = 0;
    int64_t weight = 0;
};

Sample sample_at(const Sampling& axis, int output, bool nearest) {
    const int source = axis.source(output);
    const Sample sample{std::max(source, 0), std::min(source + 1, axis.last),
                        int64_t{output} * axis.step + axis.offset - int64_t{source} * axis.unit};
    const int nearer = 2 * sample.weight >= axis.unit ? sample.second : sample.first;
    return nearest ? Sample{nearer, nearer} : sample;
}

} // namespace

void convolve(const KernelOperation& kernel, const Values<int32_t>& input, const Filter& filter,
              std::span<int64_t> accumulators) {
    WeightedSums all(kernel, input, filter);
    std::vector<int64_t> sums(kernel.size.c);
    for_each_pixel(kernel.size, accumulators, [&](int y, int x, std::span<int64_t> pixel) {
        all.at(y, x, sums);
        for (size_t channel = 0; channel < pixel.size(); ++channel) {
            pixel[channel] = accumulated(kernel.accumulator_bits, pixel[channel] + sums[channel]);
        }
    });
}

void multiply_matrices(const KernelOperation& kernel, const Values<int32_t>& input,
                       const Values<int32_t>& weights, std::span<int64_t> accumulators) {
    for_each_pixel(kernel.size, accumulators, [&](int y, int x, std::span<int64_t> pixel) {
        for_each_tap(kernel, input, y, x, [&](size_t /*tap*/, const int32_t* values) {
            for (int channel = 0; channel < kernel.size.c; ++channel) {
                const int32_t* column = weights.pixel(0, channel);
                pixel[channel] = accumulated(kernel.accumulator_bits,
                                             std::inner_product(values, values + input.depth,
                                                                column, pixel[channel], std::plus{},
                                                                std::multiplies<int64_t>{}));
            }
        });
    });
}

void pool(const KernelOperation& kernel, const Values<int32_t>& input,
          std::span<int64_t> accumulators) {
    const Opcode opcode = kernel.opcode;
    const auto compute = opcode.is(Pool::Max, Pool::Min)       ? take_extreme
                         : opcode.is(Pool::Sum, Pool::Average) ? take_sum
                         : opcode.is(Pool::ReduceSum)          ? sum_channels
                                                               : find_maximum;
    for_each_pixel(kernel.size, accumulators, [&](int y, int x, std::span<int64_t> pixel) {
        compute(kernel, input, y, x, pixel);
    });
}

void resize(const KernelOperation& kernel, const Values<int32_t>& input,
            std::span<int64_t> results) {
    const bool nearest = kernel.opcode.is(code::Resize::Nearest);
    const int64_t row_unit = nearest ? 1 : kernel.rows.unit,
                  column_unit = nearest ? 1 : kernel.columns.unit;
    for_each_pixel(kernel.size, results, [&](int y, int x, std::span<int64_t> pixel) {
        const Sample row = sample_at(kernel.rows, y, nearest),
                     column = sample_at(kernel.columns, x, nearest);
        for (size_t channel = 0; channel < pixel.size(); ++channel) {
            const auto along = [&](int source) {
                return input.pixel(source, column.first)[channel] * (column_unit - column.weight) +
                       input.pixel(source, column.second)[channel] * column.weight;
            };
            pixel[channel] =
                accumulated(kernel.accumulator_bits, along(row.first) * (row_unit - row.weight) +
                                                         along(row.second) * row.weight) *
                65536;
        }
    });
}

} // namespace carina::ethos_u85::decoded
