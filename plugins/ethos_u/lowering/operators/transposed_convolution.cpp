// Output position o receives tap k from input (o + pad - k) / stride, where that is whole. So the
// outputs of one phase, o mod stride, are a plain convolution with every stride-th tap, and no
// work is spent on inserted zeros. The phases along x may also be one task with deeper pixels.
#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/recipes/layers.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"
#include "ethos_u/lowering/sketch/dialect.hpp"

#include <algorithm>

namespace carina::ethos_u {
namespace {

constexpr LayerInputs tflite_inputs{.data = 2, .bias = 3};

/// Joined phases cannot be written into a concatenation, so they must save this much.
constexpr double worthwhile = 0.85;

/// One axis of the operator.
struct Spread {
    int taps = 1, stride = 1, pad = 0;

    /// The inputs, relative to o / stride, that the phases in `phases` see; never none.
    [[nodiscard]] Range reach(Range phases) const {
        const int lowest = phases.begin + pad - (taps - 1);
        const int first = lowest >= 0 ? divide_up(lowest, stride) : lowest / stride;
        const int end = (phases.end - 1 + pad) / stride + 1;
        return first < end ? Range{first, end} : Range{0, 1};
    }
    /// The tap that joins a phase to that relative input; -1 if none does.
    [[nodiscard]] int tap(int phase, int input) const {
        const int k = phase + pad - input * stride;
        return k >= 0 && k < taps ? k : -1;
    }
};

Spread spread_of(const Node& node, size_t axis, int stride) {
    const int taps = node.input(1).shape[axis];
    if (node.on_bare_integers()) {
        return {taps, stride, -node.op.integer.padding[2 * (axis - 1)]};
    }
    const int size = node.output().shape[axis];
    // The padding is that of the convolution that would lead from the output back to the input.
    const int windows =
        divide_up(node.attributes().same_padding ? size : std::max(size - taps + 1, 0), stride);
    return {taps, stride, std::max((windows - 1) * stride + taps - size, 0) / 2};
}

struct Layer {
    Spread y, x;
    View input, output;
    Weights weights;
};

/// Without weights.
Window phase_window(const Layer& layer, int row_phase, Range column_phases) {
    const Range rows = layer.y.reach({row_phase, row_phase + 1});
    const Range columns = layer.x.reach(column_phases);
    const auto every = [](const View& view, const Side& side, int phase, int stride) {
        return part_of(view, side, phase, divide_up(view.shape.*side.size - phase, stride), stride);
    };
    View output = every(every(layer.output, side_y, row_phase, layer.y.stride), side_x,
                        column_phases.begin, layer.x.stride);
    output.shape.c *= column_phases.size();
    return {TaskKind::Convolution,
            {.height = rows.size(),
             .width = columns.size(),
             .pad_top = -rows.begin,
             .pad_left = -columns.begin},
            layer.input,
            output};
}

Weights phase_weights(const Layer& layer, const Window& window, int row_phase, int first_phase) {
    const Weights& all = layer.weights;
    const Kernel& kernel = window.kernel;
    Weights weights{window.output.shape.c, kernel.height, kernel.width, all.inputs};
    weights.values.resize(static_cast<size_t>(weights.outputs) * kernel.height * kernel.width *
                          all.inputs);
    auto next = weights.values.begin();
    for (int output = 0; output < weights.outputs; ++output) {
        for (int tap = 0; tap < kernel.height * kernel.width; ++tap, next += all.inputs) {
            const int y = layer.y.tap(row_phase, tap / kernel.width - kernel.pad_top);
            const int x = layer.x.tap(first_phase + output / all.outputs,
                                      tap % kernel.width - kernel.pad_left);
            if (y >= 0 && x >= 0) {
                const int64_t source =
                    (int64_t{output % all.outputs} * all.height + y) * all.width + x;
                std::copy_n(all.values.begin() + source * all.inputs, all.inputs, next);
            }
        }
    }
    return weights;
}

bool joins_columns(const Dialect& dialect, const Layer& layer) {
    const int stride = layer.x.stride;
    if (layer.output.shape.w % stride != 0) {
        return false;
    }
    double apart = 0;
    for (int phase = 0; phase < stride; ++phase) {
        apart += cycles_of(dialect, phase_window(layer, 0, {phase, phase + 1}));
    }
    return cycles_of(dialect, phase_window(layer, 0, {0, stride})) < worthwhile * apart;
}

void lower_transposed_convolution(Builder& builder, const Node& node) {
    const LayerInputs inputs = node.on_bare_integers() ? LayerInputs{} : tflite_inputs;
    const Layer layer{spread_of(node, 1, node.attributes().stride_y),
                      spread_of(node, 2, node.attributes().stride_x),
                      builder.read(node.input_id(inputs.data)), builder.write(node.output_id()),
                      weights_of(node, inputs)};
    Arithmetic arithmetic = layer_arithmetic(node, inputs);
    const int together = joins_columns(builder.dialect(), layer) ? layer.x.stride : 1;
    const std::vector<ChannelScale> channels = arithmetic.channels;
    for (int i = 1; i < together; ++i) {
        arithmetic.channels.insert(arithmetic.channels.end(), channels.begin(), channels.end());
    }
    for (int y = 0; y < std::min(layer.y.stride, layer.output.shape.h); ++y) {
        for (int x = 0; x < std::min(layer.x.stride, layer.output.shape.w); x += together) {
            const Window window = phase_window(layer, y, {x, x + together});
            arithmetic.weights =
                std::make_shared<const Weights>(phase_weights(layer, window, y, x));
            emit_window(builder, window.kind, window.kernel, window.input, window.output,
                        arithmetic);
        }
    }
}

} // namespace

void add_transposed_convolution(Rules& all) {
    all.push_back({.operators = "TRANSPOSE_CONV",
                   .kinds = {OperatorKind::TransposedConvolution},
                   .method = "One convolution for each phase of the output, at any stride.",
                   .constraints = layer_constraints(tflite_inputs),
                   .lower = lower_transposed_convolution,
                   .undefined = sum_overflow(tflite_inputs)});
    all.back().constraints.push_back(lifted_in(3, constant_integers(0, "The output's shape")));
    all.push_back(integer_layer(
        "TOSA: TRANSPOSE_CONV2D", OperatorKind::IntegerTransposedConvolution,
        "As TRANSPOSE_CONV, with its RESCALE and CLAMP.", lower_transposed_convolution));
}

} // namespace carina::ethos_u
