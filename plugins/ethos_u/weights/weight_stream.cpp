#include "ethos_u/weights/weight_stream.hpp"

#include "ethos_u/weights/compress.hpp"
#include "ethos_u/weights/order.hpp"

namespace carina::ethos_u {
namespace {

constexpr size_t scale_record_bytes = 10;

void append_bytes(std::vector<uint8_t>& stream, uint64_t value, int count) {
    for (int byte = 0; byte < count; ++byte) {
        stream.push_back(static_cast<uint8_t>(value >> 8 * byte));
    }
}

} // namespace

std::vector<uint8_t> weight_stream(const Accelerator& accelerator, const Weights& weights,
                                   const WeightOrder& order, Range channels, int core) {
    return compress_weights(ordered_weights(accelerator, weights, order, channels, core));
}

std::vector<uint8_t> scale_stream(const Accelerator& accelerator,
                                  std::span<const ChannelScale> scales, Range channels, int core) {
    std::vector<uint8_t> stream;
    stream.reserve(channels.size() * scale_record_bytes + 16);
    for (int channel = channels.begin + core; channel < channels.end;
         channel += accelerator.cores) {
        append_bytes(stream, scales[channel].bias, 5);
        append_bytes(stream, scales[channel].scale.multiplier, 4);
        append_bytes(stream, scales[channel].scale.shift, 1);
    }
    stream.resize(round_up(stream.size(), 16));
    return stream;
}

} // namespace carina::ethos_u
