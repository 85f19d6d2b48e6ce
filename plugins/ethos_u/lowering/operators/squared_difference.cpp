// SQUARED_DIFFERENCE. Like the reference kernel, it rounds each operand to a common scale first.
#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/recipes/broadcasting.hpp"
#include "ethos_u/lowering/recipes/words.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

#include <algorithm>
#include <cmath>

namespace carina::ethos_u {
namespace {

/// The operand as int16, times `gain` (1 or 128) and then times its scale over `common`.
View widened(Builder& builder, const Node& node, size_t index, int gain, double common) {
    const Tensor& tensor = node.input(index);
    const View input = read_operand(builder, node, index);
    Arithmetic arithmetic;
    arithmetic.input_zero_point = zero_point_of(tensor);
    arithmetic.output_scale = quantise_scale(scale_of(tensor) / common);
    // An int8 holds 128 only as a distance from a zero point.
    arithmetic.second_zero_point = gain == 1 ? 0 : bounds_of(tensor.type).min;
    const View result = builder.temporary(DataType::Int16, input.shape);
    emit_scalar(builder, TaskKind::Multiply, input, arithmetic.second_zero_point + gain, result,
                arithmetic);
    return result;
}

void lower(Builder& builder, const Node& node) {
    const Tensor &a = node.input(0), &b = node.input(1);
    const BroadcastShapes shapes = broadcast_shapes(node);
    const View output = builder.write(node.output_id(), shapes.output);
    const bool wide = a.type == DataType::Int16;
    const int gain = wide ? 1 : 128;
    const double common = 2 * std::max(scale_of(a), scale_of(b));

    const View difference =
        builder.temporary(wide ? DataType::Int32 : DataType::Int16, output.shape);
    if (!wide && scale_of(a) == scale_of(b)) {
        Arithmetic direct;
        direct.input_zero_point = zero_point_of(a);
        direct.second_zero_point = zero_point_of(b);
        direct.output_scale = {static_cast<uint32_t>(gain / 2), 0};
        emit_binary(builder, TaskKind::Subtract, read_operand(builder, node, 0),
                    read_operand(builder, node, 1), difference, direct);
    } else {
        const View first = widened(builder, node, 0, gain, common);
        const View second = widened(builder, node, 1, gain, common);
        emit_binary(builder, TaskKind::Subtract, first, second, difference, {});
    }

    Arithmetic square;
    square.output_zero_point = zero_point_of(node.output());
    const float unit = static_cast<float>(gain * gain) * scale_of(node.output());
    if (std::isinf(unit)) {
        refuse_scale("the output's scale overflows float32 in the reference kernel");
    }
    square.output_scale = quantise_scale(common * common / unit);
    if (wide) {
        Words words(builder);
        words.rescale(words.multiply(difference, difference), square.output_scale, output, square);
    } else {
        // Each operand has become at most half of `gain` times itself.
        const int64_t distance = (magnitude_of(a) + magnitude_of(b)) * gain / 2;
        square.output_scale = checked_scale(square.output_scale, distance * distance);
        emit_binary(builder, TaskKind::Multiply, difference, difference, output, square);
    }
}

} // namespace

void add_squared_difference(Rules& all) {
    all.push_back({.operators = "SQUARED_DIFFERENCE",
                   .kinds = {OperatorKind::SquaredDifference},
                   .method = "A 16-bit difference, multiplied by itself.",
                   .constraints = {same_type({0, 1}, quantised_types()), quantised({0, 1}),
                                   lifted_in(3, broadcast_fits())},
                   .lower = lower});
}

} // namespace carina::ethos_u
