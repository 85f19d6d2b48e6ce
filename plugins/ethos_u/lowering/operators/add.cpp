#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/recipes/addition.hpp"
#include "ethos_u/lowering/recipes/broadcasting.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace carina::ethos_u {
namespace {

bool subtracts(const Node& node) {
    return node.op.kind == OperatorKind::Subtract;
}

/// The reference shifts both operands left, scales them to half of the larger scale, adds, and
/// scales to the output.
Addition addition_of(const Node& node) {
    const float a = scale_of(node.input(0)), b = scale_of(node.input(1));
    const double twice = 2.0 * std::max(a, b);
    Addition addition{
        .type = node.output().type,
        .subtracts = subtracts(node),
        .operands = {quantise_scale(a / twice), quantise_scale(b / twice)},
        .finer = a <= b ? 0U : 1U,
        .stage = arithmetic_between(node.input(0), node.output(), node.attributes().activation)};
    addition.stage.second_zero_point = zero_point_of(node.input(1));
    addition.stage.output_scale =
        quantise_scale(twice / std::ldexp(double{scale_of(node.output())}, addition.left_shift()));
    return addition;
}

Evaluator evaluator_of(const Node& node) {
    const Bounds bounds = activation_bounds(node.attributes().activation, node.output());
    return [=, addition = addition_of(node)](double a, double b) {
        const int64_t sum =
            addition.term(0, static_cast<int>(a)) + addition.term(1, static_cast<int>(b));
        return requantise(sum, addition.stage.output_scale, node.output(), bounds);
    };
}

/// Old int16 models have scales that are powers of two, and the reference then only shifts.
std::optional<std::array<int, 2>> plain_shifts(const Node& node) {
    if (node.output().type != DataType::Int16 || !node.attributes().power_of_two_scale) {
        return std::nullopt;
    }
    const std::optional<int> a = power_of_two(scale_of(node.input(0)));
    const std::optional<int> b = power_of_two(scale_of(node.input(1)));
    const std::optional<int> output = power_of_two(scale_of(node.output()));
    if (!a || !b || !output || std::max(*a, *b) != *output || *output - std::min(*a, *b) > 30) {
        return std::nullopt;
    }
    return std::array{*output - *a, *output - *b};
}

void emit_shifted(Builder& builder, const Node& node, TaskKind kind, const Arithmetic& arithmetic,
                  std::array<int, 2> shifts) {
    const BroadcastShapes shapes = broadcast_shapes(node);
    std::array operands{read_operand(builder, node, 0), read_operand(builder, node, 1)};
    for (size_t i = 0; i < 2; ++i) {
        if (shifts[i] > 0) {
            Arithmetic shift;
            shift.output_scale = dividing_scale(int64_t{1} << shifts[i]);
            const View shifted = builder.temporary(DataType::Int16, operands[i].shape);
            emit_unary(builder, TaskKind::AveragePool, std::exchange(operands[i], shifted), shifted,
                       shift);
        }
    }
    emit_binary(builder, kind, operands[0], operands[1],
                builder.write(node.output_id(), shapes.output), arithmetic);
}

void lower_add(Builder& builder, const Node& node) {
    const TaskKind kind = subtracts(node) ? TaskKind::Subtract : TaskKind::Add;
    if (node.output().type == DataType::Int32) {
        emit_operator(builder, node, kind, {});
        return;
    }
    if (const auto shifts = plain_shifts(node)) {
        Arithmetic arithmetic =
            arithmetic_between(node.input(0), node.output(), node.attributes().activation);
        arithmetic.second_zero_point = zero_point_of(node.input(1));
        emit_shifted(builder, node, kind, arithmetic, *shifts);
        return;
    }
    emit_operator(builder, node, kind,
                  arithmetic_of(builder.dialect(), addition_of(node), node.output().elements()));
}

} // namespace

void add_add(Rules& all) {
    all.push_back({.operators = "ADD, SUB",
                   .kinds = {OperatorKind::Add, OperatorKind::Subtract},
                   .method = "One elementwise job. Either operand, or both, may be broadcast or "
                             "constant.",
                   .applies = is_integer,
                   .constraints = arithmetic_constraints(),
                   .lower = lower_add,
                   .evaluator = evaluator_of,
                   .has_one_task = true,
                   .undefined = int32_overflow});
}

} // namespace carina::ethos_u
