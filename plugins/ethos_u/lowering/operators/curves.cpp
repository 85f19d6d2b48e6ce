// The hardware's 16-bit sigmoid and tanh are the reference kernels' own, in units of 1/12288.
#include "ethos_u/lowering/building/tasks.hpp"
#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

namespace carina::ethos_u {
namespace {

/// The reference cuts the multiplier to 15 bits, unless the scale is one of its powers of two.
Scale curve_scale(const Node& node) {
    const std::optional<int> exponent = power_of_two(scale_of(node.input()));
    if (exponent == -12 || (exponent == -11 && node.op.kind == OperatorKind::Tanh)) {
        return {3U << (*exponent + 12), 0};
    }
    double multiplier = scale_of(node.input()) * 12288.0;
    if (multiplier > UINT16_MAX) {
        refuse_scale("the input's scale makes the reference kernel overflow");
    }
    int shift = 0;
    for (; multiplier <= INT16_MAX / 2.0 && shift <= 30; ++shift) {
        multiplier *= 2;
    }
    return {static_cast<uint32_t>(multiplier), shift};
}

void lower_curve(Builder& builder, const Node& node) {
    Arithmetic arithmetic;
    arithmetic.output_scale = curve_scale(node);
    arithmetic.rounding = Rounding::Natural;
    arithmetic.curve = node.op.kind == OperatorKind::Tanh ? Curve::Tanh : Curve::Sigmoid;
    const View input = builder.read(node.input_id());
    emit_unary(builder, TaskKind::AveragePool, input, builder.write(node.output_id()), arithmetic);
}

Breach check_range(const Node& node) {
    if (zero_point_of(node.input()) != 0 || zero_point_of(node.output()) != 0) {
        return "a zero point is not 0";
    }
    return power_of_two(scale_of(node.output())) == -15
               ? ""
               : "the output's scale is 1/" + std::to_string(1 / scale_of(node.output()));
}

} // namespace

void add_curves(Rules& all) {
    all.push_back(
        {.operators = "LOGISTIC, TANH (int16)",
         .kinds = {OperatorKind::Logistic, OperatorKind::Tanh},
         .method = "One job with the hardware's built-in curve.",
         .applies = [](const Node& node) { return node.input().type == DataType::Int16; },
         .constraints = {same_type({0}, {DataType::Int16}),
                         quantised({0}),
                         {"The zero points are 0, and the output's scale is 1/32768",
                          "Quantise the model with the standard 16x8 scheme", check_range}},
         .lower = lower_curve});
}

} // namespace carina::ethos_u
