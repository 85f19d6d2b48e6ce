#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/recipes/layers.hpp"

namespace carina::ethos_u {
namespace {

void lower_convolution(Builder& builder, const Node& node) {
    Arithmetic arithmetic = layer_arithmetic(node, {});
    arithmetic.weights = std::make_shared<const Weights>(weights_of(node, {}));
    Kernel kernel = kernel_of(node, arithmetic.weights->height, arithmetic.weights->width);
    const View input = read_unpadded(builder, node, arithmetic.input_zero_point, kernel);
    const View output = builder.write(node.output_id());
    if (arithmetic.weights->inputs == input.shape.c) {
        emit_window(builder, TaskKind::Convolution, kernel, input, output, std::move(arithmetic));
    } else if (arithmetic.weights->inputs == 1 && output.shape.c == input.shape.c) {
        emit_window(builder, TaskKind::Depthwise, kernel, input, output, std::move(arithmetic));
    } else {
        emit_grouped(builder, kernel, input, output, arithmetic);
    }
}

} // namespace

void add_convolution(Rules& all) {
    all.push_back({.operators = "CONV_2D",
                   .kinds = {OperatorKind::Convolution},
                   .method =
                       "A convolution with any batch, stride, dilation and number of groups. A PAD "
                       "before it becomes its padding. The kernel may cover 4096 positions.",
                   .constraints = layer_constraints({}),
                   .lower = lower_convolution,
                   .undefined = sum_overflow({})});
    all.push_back(integer_layer("TOSA: CONV2D, CONV3D", OperatorKind::IntegerConvolution,
                                "As CONV_2D, with its RESCALE and CLAMP. For CONV3D, the planes "
                                "under the kernel are first joined along the channels.",
                                lower_convolution));
}

} // namespace carina::ethos_u
