// A sum is largest where each input is at the end that its weight favours, and the output stage
// never falls as the sum rises. So the two extreme sums bound the result.
#include "ethos_u/lowering/numbers/channel_ranges.hpp"

#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/sketch/tables.hpp"

namespace carina::ethos_u {
namespace {

/// Twice the middle of a sum's range, and its whole width.
struct Spread {
    int64_t ends = 0, width = 0;
};

/// `ends` and `widths` are those of the inputs. The inner loop is kept to 32 bits, so that it
/// becomes vector instructions: 255 * 510 * 16 fits.
Spread spread_of(std::span<const int16_t> weights, const int16_t* ends, const int16_t* widths) {
    constexpr size_t batch = 16;
    Spread spread;
    const auto add = [&](size_t first, size_t count) {
        int32_t sum = 0, width = 0;
        for (size_t i = 0; i < count; ++i) {
            const int16_t weight = weights[first + i];
            sum += weight * ends[first + i];
            width += std::max(weight, static_cast<int16_t>(-weight)) * widths[first + i];
        }
        spread = {spread.ends + sum, spread.width + width};
    };
    size_t first = 0;
    for (; first + batch <= weights.size(); first += batch) {
        add(first, batch);
    }
    add(first, weights.size() - first);
    return spread;
}

Bounds stored_range(const SketchTask& task, const ChannelScale& channel, Spread sum) {
    const Arithmetic& arithmetic = task.arithmetic;
    const DataType type = task.output().type;
    const int64_t least = (sum.ends - sum.width) / 2, most = (sum.ends + sum.width) / 2;
    Bounds range = clamp_of(type, arithmetic);
    if (std::max(-least, most) + std::abs(channel.bias) <= INT32_MAX) {
        const auto stored = [&](int64_t value) {
            return range.clamp(
                apply_scale(value + channel.bias, channel.scale, arithmetic.rounding) +
                arithmetic.output_zero_point);
        };
        range = {stored(least), stored(most)};
    }
    if (arithmetic.table.empty()) {
        return range;
    }
    Bounds results{INT32_MAX, INT32_MIN};
    for (int value = range.min; value <= range.max; ++value) {
        const int result = value_of(arithmetic.table.data()[value - bounds_of(type).min], type);
        results = {std::min(results.min, result), std::max(results.max, result)};
    }
    return results;
}

} // namespace

bool reads_padding(const SketchTask& task) {
    const Shape4 &in = task.input().shape, &out = task.output().shape;
    const Reach y = reach_y(task.kernel, in.h, {0, out.h}),
                x = reach_x(task.kernel, in.w, {0, out.w});
    return task.kernel.upscale != Upscale::None ||
           std::max({y.pad_before, y.pad_after, x.pad_before, x.pad_after}) > 0;
}

ChannelRanges ranges_after(const SketchTask& task, const ChannelRanges& input) {
    const Weights& weights = *task.arithmetic.weights;
    const bool padded = reads_padding(task), depthwise = task.kind == TaskKind::Depthwise;
    std::vector<int16_t> ends, widths;
    for (const Bounds stored : input) {
        const int zero = task.arithmetic.input_zero_point;
        const int low = padded ? std::min(stored.min - zero, 0) : stored.min - zero;
        const int high = padded ? std::max(stored.max - zero, 0) : stored.max - zero;
        ends.push_back(static_cast<int16_t>(low + high));
        widths.push_back(static_cast<int16_t>(high - low));
    }
    ChannelRanges ranges;
    std::span<const int16_t> rest = weights.values;
    const auto depth = static_cast<size_t>(weights.inputs);
    for (const ChannelScale& channel : task.arithmetic.channels) {
        const size_t first = depthwise ? ranges.size() : 0;
        Spread sum;
        for (int tap = 0; tap < weights.height * weights.width; ++tap, rest = rest.subspan(depth)) {
            const Spread part = spread_of(rest.first(depth), &ends[first], &widths[first]);
            sum = {sum.ends + part.ends, sum.width + part.width};
        }
        ranges.push_back(stored_range(task, channel, sum));
    }
    return ranges;
}

} // namespace carina::ethos_u
