// Weights come in the order in which the MAC array consumes them, dealt to the decoders four output
// channels at a time. Whatever falls outside the filter is padding, and is zero.
#include "ethos_u85/decoder/filter.hpp"

#include "ethos_u/instruments/weight_decoder.hpp"

#include <fmt/format.h>

#include <cstring>

namespace carina::ethos_u85::decoded {
namespace {

constexpr int empty_slot = -1, dealt_channels = 4;

/// All that the order depends on. It has no padding bytes, so that they can serve as a key.
struct Order {
    int depthwise, fast, sparse, wide_input;
    int outputs, inputs, height, width;
    int sub_height, sub_width, stride_y, stride_x;
    int block_depth, micro_depth, decoders;
    int slice, pass, run; ///< Input channels: of an IFM block, of one walk over the taps, adjacent.
    int group_taps, group_slots;
};

Order order_of(const Accelerator& accelerator, const KernelOperation& kernel) {
    const bool depthwise = kernel.opcode == depthwise_opcode, wide = kernel.ifm.element_bytes == 2;
    const bool by_phase = depthwise || kernel.part_kernel_first;
    Order order{.depthwise = depthwise ? 1 : 0,
                .fast = kernel.fast_weights ? 1 : 0,
                .sparse = kernel.sparse_weights ? 1 : 0,
                .wide_input = wide ? 1 : 0,
                .outputs = kernel.size.c,
                .inputs = depthwise ? 1 : kernel.ifm.depth,
                .height = kernel.y.taps(),
                .width = kernel.x.taps(),
                .sub_height = sub_kernel_span / kernel.y.dilation,
                .sub_width = sub_kernel_span / kernel.x.dilation,
                .stride_y = by_phase ? kernel.y.stride : 1,
                .stride_x = by_phase ? kernel.x.stride : 1,
                .block_depth = kernel.block.c,
                .micro_depth = accelerator.depth_of(kernel.micro_block),
                .decoders = accelerator.weight_decoders,
                .slice = 1,
                .pass = 1,
                .run = 1,
                .group_taps = 1,
                .group_slots = 1};
    if (depthwise) {
        order.group_taps = 10;
        order.group_slots = accelerator.macs >= 1024          ? 16
                            : accelerator.macs == 512 || wide ? 12
                                                              : 10;
        return order;
    }
    order.pass = order.slice = kernel.slice_depth(accelerator);
    order.run = kernel.sparse_weights ? 16 : 8;
    if (kernel.part_kernel_first) {
        order.pass = wide && !kernel.sparse_weights ? 8 : 16;
        order.group_taps = order.group_slots = wide || kernel.sparse_weights ? 10 : 5;
    }
    return order;
}

/// The slots of one sub-kernel, each with its tap as y * width + x. Taps come by the phase of the
/// stride, and in each phase the rows go to and fro.
std::vector<int> slots_of(const Order& order, int top, int left) {
    const int bottom = std::min(top + order.sub_height, order.height);
    const int right = std::min(left + order.sub_width, order.width);
    std::vector<int> taps, slots;
    for (int phase = 0; phase < order.stride_y * order.stride_x; ++phase) {
        bool backwards = false;
        for (int y = top + phase / order.stride_x; y < bottom;
             y += order.stride_y, backwards = !backwards) {
            const auto row_start = std::ssize(taps);
            for (int x = left + phase % order.stride_x; x < right; x += order.stride_x) {
                taps.insert(backwards ? taps.begin() + row_start : taps.end(), y * order.width + x);
            }
        }
    }
    for (size_t index = 0; index < taps.size(); ++index) {
        if (index % order.group_taps == 0) {
            slots.resize(slots.size() + order.group_slots, empty_slot);
        }
        slots[slots.size() - order.group_slots + index % order.group_taps] = taps[index];
    }
    return slots;
}

/// A header of 32 bytes, and then one field of 2, 4 or 8 bits for each weight.
std::vector<int16_t> decode_fast(std::span<const uint8_t> stream, size_t count, bool must_be_raw) {
    constexpr size_t header_bytes = 32, adjust_byte = 13, table_bit = 112, entry_bits = 9;
    const bool raw = !stream.empty() && (stream[0] & 1) != 0;
    const size_t bits = raw ? 8 : !stream.empty() && (stream[0] & 2) != 0 ? 2 : 4;
    if (const size_t expected = header_bytes + round_up(divide_up(count * bits, 8), 32);
        stream.size() != expected) {
        throw Error(
            fmt::format("the fast weight stream has {} bytes; {} weights of {} bits take {}",
                        stream.size(), count, bits, expected));
    }
    if (stream[0] > 2 ||
        std::ranges::any_of(stream.subspan(1, adjust_byte - (raw ? 1 : 0)), std::identity{}) ||
        (must_be_raw && !raw)) {
        throw Error("the fast weight stream has an illegal header");
    }
    std::array<int16_t, 256> values{};
    for (size_t field = 0; field < size_t{1} << bits; ++field) {
        int code = 0;
        for (size_t bit = 0, at = table_bit + field * entry_bits; bit < entry_bits && !raw;
             ++bit, ++at) {
            code |= (stream[at / 8] >> at % 8 & 1) << bit;
        }
        values[field] = static_cast<int16_t>(raw ? static_cast<int8_t>(field) -
                                                       static_cast<int8_t>(stream[adjust_byte])
                                                 : code / 2 * (1 - code % 2 * 2));
    }
    std::vector<int16_t> weights(count);
    for (size_t index = 0; index < count; ++index) {
        weights[index] = values[stream[header_bytes + index * bits / 8] >> index * bits % 8 &
                                ((1U << bits) - 1)];
    }
    return weights;
}

/// Puts the weights of all streams in their places in the filter.
class Unscrambler {
public:
    Unscrambler(const Order& order, Filter& filter) : order_(order), filter_(filter) {
        for (int left = 0; left < order.width; left += order.sub_width) {
            for (int top = 0; top < order.height; top += order.sub_height) {
                sub_kernels_.push_back(slots_of(order, top, left));
            }
        }
    }

    void run(const WeightStreams& streams) {
        std::array<std::vector<int16_t>, 4> weights;
        const int stream_count = order_.fast != 0 ? 1 : order_.decoders;
        for (int index = 0; index < stream_count; ++index) {
            weights[index] = order_.fast != 0
                                 ? decode_fast(streams[0], count(), order_.sparse != 0)
                                 : decode_weights(streams[index], count() / stream_count);
            next_[index] = weights[index].data();
        }
        const int slices = divide_up(order_.inputs, order_.slice);
        for (int first = 0; first < order_.outputs; first += order_.block_depth) {
            const bool backwards = first / order_.block_depth % 2 == 1;
            for (int index = 0; index < slices; ++index) {
                place_slice({first, std::min(first + order_.block_depth, order_.outputs)},
                            (backwards ? slices - 1 - index : index) * order_.slice);
            }
        }
    }

private:
    [[nodiscard]] size_t count() const {
        int64_t outputs = 0, slots = 0;
        for (int first = 0; first < order_.outputs; first += order_.block_depth) {
            outputs +=
                round_up(std::min(order_.block_depth, order_.outputs - first), order_.micro_depth);
        }
        for (const std::vector<int>& sub_kernel : sub_kernels_) {
            slots += std::ssize(sub_kernel);
        }
        return decodable(outputs * slots * round_up(order_.inputs, order_.pass));
    }

    void place_slice(Range block, int slice) {
        for (const std::span<const int> slots : sub_kernels_) {
            for (int pass = slice; pass < std::min(slice + order_.slice, order_.inputs);
                 pass += order_.pass) {
                for (int first = block.begin; first < block.end; first += order_.micro_depth) {
                    for (size_t group = 0; group < slots.size(); group += order_.group_slots) {
                        for (int decoder = 0; decoder < order_.decoders; ++decoder) {
                            place_group({first, block.end},
                                        slots.subspan(group, order_.group_slots), pass, decoder);
                        }
                    }
                }
            }
        }
    }

    void place_group(Range outputs, std::span<const int> slots, int pass, int decoder) {
        const int16_t*& next = next_[order_.fast != 0 ? 0 : decoder];
        for (const int tap : slots) {
            for (int input = pass; input < pass + order_.pass; input += order_.run) {
                for (int index = 0; index < order_.micro_depth / order_.decoders;
                     ++index, next += order_.run) {
                    const int output =
                        outputs.begin +
                        (index / dealt_channels * order_.decoders + decoder) * dealt_channels +
                        index % dealt_channels;
                    const bool is_real =
                        output < outputs.end && tap != empty_slot && input < order_.inputs;
                    const int real = is_real ? std::min(order_.run, order_.inputs - input) : 0;
                    if (is_real) {
                        std::copy_n(next, real, filter_.at(output, tap, input));
                    }
                    require_padding({next + real, next + order_.run});
                    if (order_.sparse != 0) {
                        require_sparse({next, next + order_.run});
                    }
                }
            }
        }
    }

    static void require_sparse(std::span<const int16_t> run) {
        for (size_t first = 0; first < run.size(); first += 4) {
            const auto four = run.subspan(first, 4);
            if (std::ranges::count(four, 0) < 2 ||
                std::ranges::any_of(four, [](int weight) { return std::abs(weight) > INT8_MAX; })) {
                throw Error(
                    "sparse weights must have two zeros in every four, and lie in -127..127");
            }
        }
    }

    const Order& order_;
    Filter& filter_;
    std::vector<std::vector<int>> sub_kernels_;
    std::array<const int16_t*, 4> next_{};
};

} // namespace

const Filter& FilterReader::read(const KernelOperation& kernel, const WeightStreams& streams) {
    const Order order = order_of(accelerator_, kernel);
    return known_.find(order, streams, [&] {
        Filter filter(order.depthwise != 0, order.outputs, int64_t{order.height} * order.width,
                      order.inputs);
        Unscrambler(order, filter).run(streams);
        filter.add_up(int64_t{127} << (order.wide_input != 0 ? 24 : 16));
        return filter;
    });
}

std::vector<ChannelRecord> read_channel_records(const KernelOperation& kernel,
                                                std::span<const uint8_t> stream) {
    const int bias_bits = kernel.accumulator_bits, max_shift = 63;
    std::vector<ChannelRecord> records(kernel.size.c);
    for (size_t channel = 0; channel < records.size(); ++channel) {
        const uint8_t* bytes = &stream[channel * scale_record_bytes];
        uint64_t word = 0;
        std::memcpy(&word, bytes, sizeof word);
        if (word >> 63 != 0 || bytes[8] > max_shift || bytes[9] != 0) {
            throw Error(fmt::format("the scale stream's record of channel {} has reserved bits set",
                                    channel));
        }
        records[channel] = {static_cast<int64_t>(word << (64 - bias_bits)) >> (64 - bias_bits),
                            {static_cast<uint32_t>(word >> bias_bits), bytes[8]}};
    }
    return records;
}

} // namespace carina::ethos_u85::decoded
