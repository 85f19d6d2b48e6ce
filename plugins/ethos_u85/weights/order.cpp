// The hardware walks blocks of output channels, slices of input channels, sub-kernels, micro-blocks
// and groups of taps. A group has the same size in every decoder's stream, and each weight a fixed
// place in it. So the streams start as zeros, and only the real weights are copied in.
#include "ethos_u85/weights/order.hpp"

#include <cstring>

namespace carina::ethos_u85 {
namespace {

constexpr int dealt_channels = 4; ///< Each decoder takes this many output channels in turn.

/// For each sub-kernel, column by column: where its taps start within one output's weights. They
/// are sorted by their phase of the stride, and every second row of a phase runs backwards.
std::vector<std::vector<int>> tap_offsets(const Weights& weights, const WeightOrder& order) {
    const Kernel& kernel = order.kernel;
    const int rows = sub_kernel_span / kernel.dilation_y,
              columns = sub_kernel_span / kernel.dilation_x;
    const int step_y = order.walk.by_phase ? kernel.stride_y : 1,
              step_x = order.walk.by_phase ? kernel.stride_x : 1;
    std::vector<std::vector<int>> offsets;
    for (int left = 0; left < weights.width; left += columns) {
        for (int top = 0; top < weights.height; top += rows) {
            std::vector<std::array<int, 5>> taps;
            for (int y = 0; y < std::min(rows, weights.height - top); ++y) {
                for (int x = 0; x < std::min(columns, weights.width - left); ++x) {
                    taps.push_back({y % step_y, x % step_x, y, y / step_y % 2 == 0 ? x : -x,
                                    ((top + y) * weights.width + left + x) * weights.inputs});
                }
            }
            std::ranges::sort(taps);
            std::ranges::transform(taps, std::back_inserter(offsets.emplace_back()),
                                   [](const auto& tap) { return tap.back(); });
        }
    }
    return offsets;
}

class Arranger {
public:
    Arranger(const Weights& weights, const WeightOrder& order, Range channels)
        : weights_(weights), order_(order), walk_(order.walk),
          share_(order.micro_depth / order.decoders),
          group_size_(int64_t{walk_.group_slots} * walk_.pass * share_),
          streams_(order.one_stream ? 1 : order.decoders) {
        for (std::vector<int16_t>& stream : streams_) {
            stream.resize(padded_count(order, weights.inputs, channels.size()) / streams_.size());
        }
        const auto sub_kernels = tap_offsets(weights, order);
        const int slices = divide_up(weights.inputs, walk_.slice);
        for (int first = channels.begin; first < channels.end; first += order.block_depth) {
            const bool backwards = (first - channels.begin) / order.block_depth % 2 == 1;
            for (int index = 0; index < slices; ++index) {
                for (const std::vector<int>& taps : sub_kernels) {
                    place_slice({first, std::min(first + order.block_depth, channels.end)},
                                (backwards ? slices - 1 - index : index) * walk_.slice, taps);
                }
            }
        }
    }

    std::vector<std::vector<int16_t>> take() && { return std::move(streams_); }

private:
    void place_slice(Range block, int slice, std::span<const int> taps) {
        for (int pass = slice; pass < std::min(slice + walk_.slice, weights_.inputs);
             pass += walk_.pass) {
            for (int first = block.begin; first < block.end; first += order_.micro_depth) {
                for (size_t tap = 0; tap < taps.size(); tap += walk_.group_taps, ++groups_) {
                    const auto group =
                        taps.subspan(tap, std::min<size_t>(walk_.group_taps, taps.size() - tap));
                    for (int lane = 0; lane < std::min(order_.micro_depth, block.end - first);
                         ++lane) {
                        place_channel(first + lane, lane, group, pass);
                    }
                }
            }
        }
    }

    void place_channel(int output, int lane, std::span<const int> taps, int pass) {
        const int turn = lane / dealt_channels, decoder = turn % order_.decoders;
        int16_t* slot = order_.one_stream
                            ? &streams_[0][(groups_ * order_.decoders + decoder) * group_size_]
                            : &streams_[decoder][groups_ * group_size_];
        slot +=
            int64_t{turn / order_.decoders * dealt_channels + lane % dealt_channels} * walk_.run;
        const int16_t* row =
            &weights_.values[int64_t{output} * weights_.height * weights_.width * weights_.inputs +
                             pass];
        const int inputs = std::min(walk_.pass, weights_.inputs - pass);
        for (const int tap : taps) {
            for (int input = 0; input < inputs; input += walk_.run) {
                int16_t* to = slot + int64_t{input} * share_;
                if (walk_.run == 8 && input + 8 <= inputs) { // The usual case, in one move.
                    std::memcpy(to, row + tap + input, 8 * sizeof(int16_t));
                } else {
                    std::copy_n(row + tap + input, std::min(walk_.run, inputs - input), to);
                }
            }
            slot += int64_t{walk_.pass} * share_;
        }
    }

    const Weights& weights_;
    const WeightOrder& order_;
    const Walk& walk_;
    int share_;          ///< The channels of a micro-block that one decoder takes.
    int64_t group_size_; ///< In one decoder's stream.
    int64_t groups_ = 0;
    std::vector<std::vector<int16_t>> streams_;
};

} // namespace

int64_t padded_count(const WeightOrder& order, int inputs, int outputs) {
    const int depth = order.block_depth;
    const int64_t channels = int64_t{outputs / depth} * round_up(depth, order.micro_depth) +
                             round_up(outputs % depth, order.micro_depth);
    return channels * padded_weights(order.walk, order.kernel, inputs);
}

std::vector<std::vector<int16_t>> ordered_weights(const Weights& weights, const WeightOrder& order,
                                                  Range channels) {
    return Arranger(weights, order, channels).take();
}

} // namespace carina::ethos_u85
