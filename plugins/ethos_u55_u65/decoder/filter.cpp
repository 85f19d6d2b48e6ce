// A weight stream is in the order in which the MAC array consumes it: by block of output channels,
// slice of input channels and sub-kernel, and within those in micro-blocks of 8 input channels
// by 4 or 8 output channels. Whatever falls outside the filter is padding, and is zero.
#include "ethos_u55_u65/decoder/filter.hpp"

#include "ethos_u/instruments/weight_decoder.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace carina::ethos_u::decoded {
namespace {

constexpr int group_depth = 8;
constexpr int64_t max_magnitude_sum = int64_t{127} * 65536;

/// All that the order depends on. It has no padding bytes, so that they can serve as a key.
struct Order {
    int depthwise, part_kernel_first;
    int outputs, inputs, height, width;
    int sub_height, sub_width;
    int block_depth; ///< Per core.
    int slice_depth, tap_multiple;
};

Order order_of(const Accelerator& accelerator, const KernelOperation& kernel) {
    const bool depthwise = kernel.kind == TaskKind::Depthwise;
    const int part_kernel_taps = kernel.ifm.element_bytes == 2 ? 2 : 4;
    return {.depthwise = depthwise ? 1 : 0,
            .part_kernel_first = !depthwise && kernel.part_kernel_first ? 1 : 0,
            .outputs = kernel.ofm.depth,
            .inputs = depthwise ? 1 : kernel.ifm.depth,
            .height = kernel.y.taps(),
            .width = kernel.x.taps(),
            .sub_height = sub_kernel_span / kernel.y.dilation,
            .sub_width = sub_kernel_span / kernel.x.dilation,
            .block_depth = kernel.block_depth / accelerator.cores,
            .slice_depth = depthwise ? 1 : kernel.slice_depth(),
            .tap_multiple = depthwise                  ? 4
                            : kernel.part_kernel_first ? part_kernel_taps
                                                       : 1};
}

/// The taps of each sub-kernel, as y * width + x, with -1 for those that pad it.
std::vector<std::vector<int>> sub_kernels_of(const Order& order) {
    std::vector<std::vector<int>> sub_kernels;
    for (int top = 0; top < order.height; top += order.sub_height) {
        for (int left = 0; left < order.width; left += order.sub_width) {
            std::vector<int>& taps = sub_kernels.emplace_back();
            for (int y = top; y < std::min(top + order.sub_height, order.height); ++y) {
                for (int x = left; x < std::min(left + order.sub_width, order.width); ++x) {
                    taps.push_back(y * order.width + x);
                }
            }
            taps.resize(round_up(taps.size(), order.tap_multiple), -1);
        }
    }
    return sub_kernels;
}

/// Puts one core's weights in their places in the filter.
class Unscrambler {
public:
    Unscrambler(const Accelerator& accelerator, const Order& order, int core, Filter& filter)
        : order_(order), sub_kernels_(sub_kernels_of(order)), filter_(filter),
          micro_depth_(accelerator.micro_depth), cores_(accelerator.cores), core_(core),
          channels_(channels_of_core(accelerator, order.outputs, core)) {}

    void run(std::span<const uint8_t> stream) {
        const std::vector<int16_t> weights = decode_weights(stream, count());
        next_ = weights.data();
        for (int first = 0; first < channels_; first += order_.block_depth) {
            const Range block{first, std::min(first + order_.block_depth, channels_)};
            for (int slice = 0; slice < order_.inputs; slice += order_.slice_depth) {
                for (const std::vector<int>& taps : sub_kernels_) {
                    place_sub_kernel(block, slice, taps);
                }
            }
        }
    }

private:
    [[nodiscard]] size_t count() const {
        int64_t outputs = 0, taps = 0;
        for (int first = 0; first < channels_; first += order_.block_depth) {
            outputs += round_up(std::min(order_.block_depth, channels_ - first), micro_depth_);
        }
        for (const std::vector<int>& sub_kernel : sub_kernels_) {
            taps += std::ssize(sub_kernel);
        }
        const int64_t count =
            outputs * taps *
            round_up(order_.inputs, order_.part_kernel_first ? group_depth : order_.slice_depth);
        return decodable(count);
    }

    /// Part-kernel-first walks the slice's groups outside the taps, and depth-first inside them.
    void place_sub_kernel(Range block, int slice, const std::vector<int>& taps) {
        const int slice_end = slice + order_.slice_depth;
        const int outer_end =
            order_.part_kernel_first ? std::min(slice_end, order_.inputs) : slice + 1;
        for (int outer = slice; outer < outer_end; outer += group_depth) {
            const int inner_end = order_.part_kernel_first ? outer + 1 : slice_end;
            for (int first = block.begin; first < block.end; first += micro_depth_) {
                for (const int tap : taps) {
                    for (int input = outer; input < inner_end; input += group_depth) {
                        place_micro_block({first, block.end}, tap, input);
                    }
                }
            }
        }
    }

    void place_micro_block(Range outputs, int tap, int input) {
        const int length = order_.depthwise ? 1 : group_depth;
        for (int output = outputs.begin; output < outputs.begin + micro_depth_; ++output) {
            const bool is_real = output < outputs.end && tap >= 0 && input < order_.inputs;
            const int real = is_real ? std::min(length, order_.inputs - input) : 0;
            if (is_real) {
                const size_t channel = static_cast<size_t>(output) * cores_ + core_;
                std::copy_n(next_, real, filter_.at(channel, tap, input));
            }
            require_padding({next_ + real, next_ + length});
            next_ += length;
        }
    }

    const Order& order_;
    std::vector<std::vector<int>> sub_kernels_;
    Filter& filter_;
    int micro_depth_, cores_, core_, channels_;
    const int16_t* next_ = nullptr;
};

Filter decode_filter(const Accelerator& accelerator, const Order& order,
                     const CoreStreams& streams) {
    Filter filter(order.depthwise != 0, order.outputs, int64_t{order.height} * order.width,
                  order.inputs);
    for (int core = 0; core < std::min(accelerator.cores, order.outputs); ++core) {
        Unscrambler(accelerator, order, core, filter).run(streams[core]);
    }
    filter.add_up(max_magnitude_sum);
    return filter;
}

} // namespace

const Filter& FilterReader::read(const KernelOperation& kernel, const CoreStreams& streams) {
    const Order order = order_of(accelerator_, kernel);
    return known_.find(order, streams, [&] { return decode_filter(accelerator_, order, streams); });
}

std::vector<ChannelRecord> read_channel_records(const Accelerator& accelerator, int depth,
                                                const CoreStreams& streams) {
    constexpr int bias_bytes = 5, spare_bits = 64 - 8 * bias_bytes, max_shift = 63;
    std::vector<ChannelRecord> records(depth);
    for (int channel = 0; channel < depth; ++channel) {
        const uint8_t* bytes =
            &streams[channel % accelerator.cores]
                    [static_cast<size_t>(channel / accelerator.cores) * scale_record_bytes];
        ChannelRecord& record = records[channel];
        uint64_t bias = 0;
        std::memcpy(&bias, bytes, bias_bytes);
        record.bias = static_cast<int64_t>(bias << spare_bits) >> spare_bits;
        std::memcpy(&record.scaling.multiplier, bytes + bias_bytes, sizeof(uint32_t));
        record.scaling.shift = bytes[scale_record_bytes - 1];
        if (record.scaling.shift > max_shift) {
            throw Error(fmt::format("the scale stream gives channel {} the shift {}; at most {} "
                                    "fits",
                                    channel, record.scaling.shift, max_shift));
        }
    }
    return records;
}

} // namespace carina::ethos_u::decoded
