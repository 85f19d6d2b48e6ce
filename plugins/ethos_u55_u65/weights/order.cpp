// The hardware walks blocks of output channels, slices of input channels, sub-kernels, and within
// those, steps of one micro-block of outputs by eight inputs. A step that hangs over an edge is
// filled with zeros, so the stream starts as zeros and only the real weights are copied in.
#include "ethos_u55_u65/weights/order.hpp"

#include "ethos_u55_u65/registers.hpp"

#include <algorithm>
#include <cstring>

namespace carina::ethos_u {
namespace {

constexpr int group_inputs = 8;
constexpr int padding_tap = -1;

int tap_multiple(const WeightOrder& order) {
    if (order.traversal == Traversal::DepthFirst) {
        return 1;
    }
    return order.traversal == Traversal::PartKernelFirst && order.input_bits == 16 ? 2 : 4;
}

int slice_inputs(const WeightOrder& order) {
    return order.traversal == Traversal::DepthFirst && order.input_bits == 8 ? 32 : 16;
}

int padded_inputs(const Weights& weights, const WeightOrder& order) {
    if (order.traversal == Traversal::Depthwise) {
        return 1;
    }
    return round_up(weights.inputs,
                    order.traversal == Traversal::DepthFirst ? slice_inputs(order) : group_inputs);
}

struct SubKernel {
    int top, left, height, width;
};

template <typename Visit>
void for_each_sub_kernel(const Weights& weights, const WeightOrder& order, Visit visit) {
    const int rows = sub_kernel_span / order.dilation_y;
    const int columns = sub_kernel_span / order.dilation_x;
    for (int top = 0; top < weights.height; top += rows) {
        for (int left = 0; left < weights.width; left += columns) {
            visit(SubKernel{top, left, std::min(rows, weights.height - top),
                            std::min(columns, weights.width - left)});
        }
    }
}

int64_t weights_per_output(const Weights& weights, const WeightOrder& order) {
    int64_t taps = 0;
    for_each_sub_kernel(weights, order, [&](const SubKernel& part) {
        taps += round_up(part.height * part.width, tap_multiple(order));
    });
    return taps * padded_inputs(weights, order);
}

int outputs_of_core(const Accelerator& accelerator, int outputs, int core) {
    return (outputs + accelerator.cores - 1 - core) / accelerator.cores;
}

int padded_outputs(const Accelerator& accelerator, const WeightOrder& order, int core_outputs) {
    const int depth = order.block_depth / accelerator.cores;
    return core_outputs / depth * round_up(depth, accelerator.micro_depth) +
           round_up(core_outputs % depth, accelerator.micro_depth);
}

/// For each sub-kernel, where each of its taps starts within one output's weights.
std::vector<std::vector<int>> tap_offsets(const Weights& weights, const WeightOrder& order) {
    std::vector<std::vector<int>> offsets;
    for_each_sub_kernel(weights, order, [&](const SubKernel& part) {
        auto& taps = offsets.emplace_back();
        for (int y = part.top; y < part.top + part.height; ++y) {
            for (int x = part.left; x < part.left + part.width; ++x) {
                taps.push_back((y * weights.width + x) * weights.inputs);
            }
        }
        taps.resize(round_up(part.height * part.width, tap_multiple(order)), padding_tap);
    });
    return offsets;
}

struct Walk {
    const Weights& weights;
    const int16_t* first_output; ///< The core's channel 0.
    ptrdiff_t output_stride;
    int outputs; ///< Of this core.
    int micro_depth;
    int step_inputs;
    int16_t* next;

    void step(int output, int tap, int input) {
        int16_t* to = next;
        next += static_cast<ptrdiff_t>(micro_depth) * step_inputs;
        const int columns = std::min(step_inputs, weights.inputs - input);
        if (tap == padding_tap || columns <= 0) {
            return;
        }
        const int16_t* from = first_output + output * output_stride + tap + input;
        const int rows = std::min(micro_depth, outputs - output);
        for (int row = 0; row < rows; ++row, to += step_inputs) {
            const int16_t* source = from + row * output_stride;
            if (columns == group_inputs) {
                std::memcpy(to, source, group_inputs * sizeof(int16_t));
            } else if (columns == 1) {
                *to = *source;
            } else {
                std::copy_n(source, columns, to);
            }
        }
    }

    /// Every tap of a sub-kernel, for each micro-block of `block`, over `inputs`.
    void sweep(Range block, const std::vector<int>& taps, Range inputs) {
        for (int output = block.begin; output < block.end; output += micro_depth) {
            for (const int tap : taps) {
                for (int input = inputs.begin; input < inputs.end; input += step_inputs) {
                    step(output, tap, input);
                }
            }
        }
    }
};

} // namespace

int64_t padded_weight_count(const Accelerator& accelerator, const Weights& weights,
                            const WeightOrder& order, int outputs) {
    int64_t padded = 0;
    for (int core = 0; core < accelerator.cores; ++core) {
        padded += padded_outputs(accelerator, order, outputs_of_core(accelerator, outputs, core));
    }
    return padded * weights_per_output(weights, order);
}

std::vector<int16_t> ordered_weights(const Accelerator& accelerator, const Weights& weights,
                                     const WeightOrder& order, Range channels, int core) {
    const int outputs = outputs_of_core(accelerator, channels.size(), core);
    if (outputs <= 0) {
        return {};
    }
    std::vector<int16_t> stream(padded_outputs(accelerator, order, outputs) *
                                weights_per_output(weights, order));
    const auto row = static_cast<ptrdiff_t>(weights.height) * weights.width * weights.inputs;
    Walk walk{.weights = weights,
              .first_output = weights.values.data() + (channels.begin + core) * row,
              .output_stride = row * accelerator.cores,
              .outputs = outputs,
              .micro_depth = accelerator.micro_depth,
              .step_inputs = order.traversal == Traversal::Depthwise ? 1 : group_inputs,
              .next = stream.data()};

    const auto sub_kernels = tap_offsets(weights, order);
    const int depth = order.block_depth / accelerator.cores;
    const int inputs = padded_inputs(weights, order);
    const int slice = slice_inputs(order);
    const int sweep = order.traversal == Traversal::DepthFirst ? slice : walk.step_inputs;
    for (int output = 0; output < outputs; output += depth) {
        const Range block{output, std::min(output + depth, outputs)};
        for (int first = 0; first < inputs; first += slice) {
            for (const auto& taps : sub_kernels) {
                for (int input = first; input < std::min(first + slice, inputs); input += sweep) {
                    walk.sweep(block, taps, {input, input + sweep});
                }
            }
        }
    }
    return stream;
}

} // namespace carina::ethos_u
