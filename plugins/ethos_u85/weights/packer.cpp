#include "ethos_u85/weights/packer.hpp"

#include "ethos_u/weights/compress.hpp"
#include "ethos_u85/detail.hpp"
#include "ethos_u85/weights/formats.hpp"
#include "ethos_u85/weights/order.hpp"

#include <fmt/core.h>

namespace carina::ethos_u85 {
namespace {

/// Sparse weights can be fast only with whole bytes.
int fast_bits_of(const Task& task, const Block& block) {
    return order_of(block).sparse ? 8 : detail_of(task).fast_bits;
}

class DecoderPacker final : public Packer {
public:
    explicit DecoderPacker(const Accelerator& accelerator) : accelerator_(accelerator) {}

    [[nodiscard]] size_t cores() const override { return accelerator_.weight_decoders; }

    [[nodiscard]] WeightDensity density(const Weights& weights, bool depthwise) const override {
        const BlockOrder likely{.part_kernel_first =
                                    weights.height * weights.width > 1 && weights.inputs % 64 != 0};
        const Walk walk =
            walk_of(accelerator_, depthwise ? JobMode::Depthwise : JobMode::Convolution, likely, 1);
        const auto order = [&](const Weights& some) {
            return WeightOrder{walk, {some.height, some.width}};
        };
        return estimate_density(
            weights, depthwise,
            {[&](const Weights& some) {
                 return padded_count(order(some), some.inputs, some.outputs);
             },
             [&](const Weights& some) {
                 return std::move(ordered_weights(some, order(some), {0, some.outputs})[0]);
             }});
    }

    [[nodiscard]] Keys keys(const Task& task, const Block& block, int channels) const override {
        const WeightOrder order = weight_order(task, block, channels);
        const Kernel& k = task.kernel;
        const int records =
            order.micro_depth * 2 + (detail_of(task).accumulator_bits == 48 ? 1 : 0);
        int walk = records * 8 + block.order % 8;
        for (const int digit : {k.dilation_y, k.dilation_x, k.stride_y, k.stride_x,
                                size_of(task.inputs[0].type), static_cast<int>(task.kind)}) {
            walk = walk * 4 + digit;
        }
        return {order.block_depth, walk, records};
    }

    [[nodiscard]] int64_t weight_bytes(const Task& task, const Block& block,
                                       int channels) const override {
        const Arithmetic& arithmetic = arithmetic_of(task);
        const WeightOrder order = weight_order(task, block, channels);
        const int64_t count = padded_count(order, arithmetic.weights->inputs, channels);
        return order.one_stream
                   ? fast_stream_bytes(count, fast_bits_of(task, block))
                   : estimated_weight_bytes(arithmetic, channels, count, order.decoders);
    }

    [[nodiscard]] int64_t scale_bytes(const Block& block, int channels) const override {
        return int64_t{scale_record_bytes} *
               round_up(channels,
                        std::max(brick_depth, micro_depth_of(accelerator_, order_of(block))));
    }

    [[nodiscard]] Streams weight_streams(const Task& task, const Block& block,
                                         Range channels) const override {
        const WeightOrder order = weight_order(task, block, channels.size());
        Streams streams;
        std::ranges::transform(ordered_weights(*arithmetic_of(task).weights, order, channels),
                               streams.begin(), [&](const std::vector<int16_t>& weights) {
                                   return order.one_stream
                                              ? fast_stream(weights, fast_bits_of(task, block))
                                              : compress_weights(weights);
                               });
        return streams;
    }

    /// A record has the bias and the multiplier in 63 bits, and then a byte with the shift.
    [[nodiscard]] Streams scale_streams(const Task& task, const Block& block,
                                        Range channels) const override {
        const int bias_bits = detail_of(task).accumulator_bits, spare = 64 - bias_bits;
        std::vector<uint8_t> stream;
        for (int channel = channels.begin; channel < channels.end; ++channel) {
            const auto& [bias, scale] = arithmetic_of(task).channels[channel];
            // A compilation checks the commands, but does not decode the constants again.
            if (bias << spare >> spare != bias || scale.multiplier >> (spare - 1) != 0 ||
                scale.shift < 0 || scale.shift > 63) {
                throw Error(fmt::format("channel {} has the bias {} and the scale {} >> {}, which "
                                        "no record for {}-bit accumulators holds",
                                        channel, bias, scale.multiplier, scale.shift, bias_bits));
            }
            const uint64_t word = static_cast<uint64_t>(bias) << spare >> spare |
                                  uint64_t{scale.multiplier} << bias_bits;
            for (int byte = 0; byte < 8; ++byte) {
                stream.push_back(static_cast<uint8_t>(word >> 8 * byte));
            }
            stream.insert(stream.end(), {static_cast<uint8_t>(scale.shift), 0});
        }
        stream.resize(scale_bytes(block, channels.size()));
        return {std::move(stream)};
    }

private:
    /// A block deeper than the channels orders them as one that just covers them.
    [[nodiscard]] WeightOrder weight_order(const Task& task, const Block& block,
                                           int channels) const {
        const BlockOrder order = order_of(block);
        const int micro_depth = micro_depth_of(accelerator_, order);
        const JobMode mode =
            task.kind == TaskKind::Depthwise ? JobMode::Depthwise : JobMode::Convolution;
        return {walk_of(accelerator_, mode, order, size_of(task.inputs[0].type)),
                task.kernel,
                std::min(block.depth, round_up(channels, std::max(micro_depth, brick_depth))),
                micro_depth,
                accelerator_.weight_decoders,
                order.fast};
    }

    const Accelerator& accelerator_;
};

} // namespace

std::unique_ptr<Packer> packer_of(const Accelerator& accelerator) {
    return std::make_unique<DecoderPacker>(accelerator);
}

} // namespace carina::ethos_u85
