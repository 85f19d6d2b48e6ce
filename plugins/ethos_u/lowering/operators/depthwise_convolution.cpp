#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/recipes/layers.hpp"

namespace carina::ethos_u {
namespace {

constexpr LayerInputs inputs{.depthwise = true};
/// Up to this depth, a convolution with mostly zero weights beats repeating the channels first.
constexpr int max_dense_depth = 8;

/// The input with each channel `multiplier` times in a row.
View repeat_channels(Builder& builder, const View& input, int multiplier) {
    Shape4 shape = input.shape;
    shape.c *= multiplier;
    const View repeated = builder.temporary(input.type, shape);
    Arithmetic arithmetic;
    arithmetic.weights = std::make_shared<const Weights>(Weights{
        .outputs = shape.c, .values = std::vector<int16_t>(static_cast<size_t>(shape.c), 1)});
    arithmetic.channels.resize(static_cast<size_t>(shape.c));
    emit_grouped(builder, {}, input, repeated, arithmetic);
    return repeated;
}

void lower_depthwise(Builder& builder, const Node& node) {
    Arithmetic arithmetic = layer_arithmetic(node, inputs);
    arithmetic.weights = std::make_shared<const Weights>(weights_of(node, inputs));
    Kernel kernel = kernel_of(node, arithmetic.weights->height, arithmetic.weights->width);
    View input = read_unpadded(builder, node, arithmetic.input_zero_point, kernel);
    const View output = builder.write(node.output_id());
    const int multiplier = output.shape.c / input.shape.c;
    if (multiplier > 1 &&
        (input.shape.c <= max_dense_depth || multiplier >= builder.dialect().output_lanes ||
         kernel.height * kernel.width == 1)) {
        emit_grouped(builder, kernel, input, output, arithmetic);
        return;
    }
    if (multiplier > 1) {
        input = repeat_channels(builder, input, multiplier);
    }
    emit_window(builder, TaskKind::Depthwise, kernel, input, output, std::move(arithmetic));
}

} // namespace

void add_depthwise_convolution(Rules& all) {
    all.push_back({.operators = "DEPTHWISE_CONV_2D",
                   .kinds = {OperatorKind::DepthwiseConvolution},
                   .method = "A depthwise convolution with any batch, stride, dilation and depth "
                             "multiplier. A PAD before it becomes its padding. The kernel may "
                             "cover 4096 positions.",
                   .constraints = layer_constraints(inputs),
                   .lower = lower_depthwise,
                   .undefined = sum_overflow(inputs)});
    all.push_back(integer_layer("TOSA: DEPTHWISE_CONV2D", OperatorKind::IntegerDepthwise,
                                "As DEPTHWISE_CONV_2D, with its RESCALE and CLAMP.",
                                lower_depthwise));
}

} // namespace carina::ethos_u
