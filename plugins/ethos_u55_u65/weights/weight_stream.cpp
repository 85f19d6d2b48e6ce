#include "ethos_u55_u65/weights/weight_stream.hpp"

#include "ethos_u/weights/compress.hpp"
#include "ethos_u55_u65/registers.hpp"
#include "ethos_u55_u65/weights/order.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

namespace carina::ethos_u {
namespace {

constexpr int64_t bias_limit = int64_t{1} << 39;
constexpr int max_shift = 63;

void append_bytes(std::vector<uint8_t>& stream, uint64_t value, int count) {
    for (int byte = 0; byte < count; ++byte) {
        stream.push_back(static_cast<uint8_t>(value >> 8 * byte));
    }
}

WeightOrder least_padded_order(const Weights& weights) {
    const auto count = [&](Traversal traversal) {
        return padded_weight_count({}, weights, {traversal}, weights.outputs);
    };
    return {count(Traversal::PartKernelFirst) <= count(Traversal::DepthFirst)
                ? Traversal::PartKernelFirst
                : Traversal::DepthFirst};
}

} // namespace

WeightDensity estimate_density(const Weights& weights, bool depthwise) {
    const WeightOrder order =
        depthwise ? WeightOrder{Traversal::Depthwise} : least_padded_order(weights);
    return estimate_density(
        weights, depthwise,
        {[&](const Weights& some) { return padded_weight_count({}, some, order, some.outputs); },
         [&](const Weights& some) {
             return ordered_weights({}, some, order, {0, some.outputs}, 0);
         }});
}

std::vector<uint8_t> weight_stream(const Accelerator& accelerator, const Weights& weights,
                                   const WeightOrder& order, Range channels, int core) {
    return compress_weights(ordered_weights(accelerator, weights, order, channels, core));
}

std::vector<uint8_t> scale_stream(const Accelerator& accelerator,
                                  std::span<const ChannelScale> scales, Range channels, int core) {
    std::vector<uint8_t> stream;
    stream.reserve(round_up(channels.size() * scale_record_bytes, stream_alignment));
    for (int channel = channels.begin + core; channel < channels.end;
         channel += accelerator.cores) {
        const auto& [bias, scale] = scales[channel];
        // A compilation checks the commands, but does not decode the constants again.
        if (bias < -bias_limit || bias >= bias_limit || scale.shift < 0 ||
            scale.shift > max_shift) {
            throw Error(fmt::format("channel {} has the bias {} and the shift {}; the NPU takes 40 "
                                    "bits and 0..{}",
                                    channel, bias, scale.shift, max_shift));
        }
        append_bytes(stream, bias, 5);
        append_bytes(stream, scale.multiplier, 4);
        append_bytes(stream, scale.shift, 1);
    }
    stream.resize(round_up(stream.size(), stream_alignment));
    return stream;
}

} // namespace carina::ethos_u
