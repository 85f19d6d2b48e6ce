#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/recipes/broadcasting.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

namespace carina::ethos_u {
namespace {

Scale product_scale(const Node& node) {
    const Tensor &a = node.input(0), &b = node.input(1);
    return checked_scale(
        quantise_scale(double{scale_of(a)} * scale_of(b) / scale_of(node.output())),
        magnitude_of(a) * magnitude_of(b));
}

Evaluator evaluator_of(const Node& node) {
    const Bounds bounds = activation_bounds(node.attributes().activation, node.output());
    return [=, scale = product_scale(node)](double a, double b) {
        const double product =
            (a - zero_point_of(node.input(0))) * (b - zero_point_of(node.input(1)));
        return requantise(static_cast<int64_t>(product), scale, node.output(), bounds);
    };
}

void lower_multiply(Builder& builder, const Node& node) {
    Arithmetic arithmetic;
    if (node.output().type != DataType::Int32) {
        arithmetic = arithmetic_between(node.input(0), node.output(), node.attributes().activation);
        arithmetic.second_zero_point = zero_point_of(node.input(1));
        arithmetic.output_scale = product_scale(node);
    }
    emit_operator(builder, node, TaskKind::Multiply, arithmetic);
}

} // namespace

void add_multiply(Rules& all) {
    all.push_back({.operators = "MUL",
                   .kinds = {OperatorKind::Multiply},
                   .method = "One elementwise job. Either operand, or both, may be broadcast or "
                             "constant.",
                   .applies = is_integer,
                   .constraints = arithmetic_constraints(),
                   .lower = lower_multiply,
                   .evaluator = evaluator_of,
                   .has_one_task = true,
                   .undefined = int32_overflow});
}

} // namespace carina::ethos_u
