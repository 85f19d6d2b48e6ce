// Functions that the reference kernels tabulate, or that a table can hold.
#include "ethos_u/lowering/building/tasks.hpp"
#include "ethos_u/lowering/numbers/interpolation.hpp"
#include "ethos_u/lowering/numbers/real_functions.hpp"
#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

#include <gemmlowp/fixedpoint/fixedpoint.h>

#include <bit>
#include <cmath>

namespace carina::ethos_u {
namespace {

using Kind = OperatorKind;

/// Outside its domain, a function gives the end of the output's range towards which it tends.
std::function<float(float)> total_function(const Node& node) {
    const Tensor& output = node.output();
    const Bounds range = bounds_of(output.type);
    const int end = node.op.kind == Kind::Log ? range.min : range.max;
    const float beyond = static_cast<float>(end - zero_point_of(output)) * scale_of(output);
    const bool partial = node.op.kind == Kind::Log || node.op.kind == Kind::Rsqrt;
    return [=](float x) { return partial && x <= 0 ? beyond : real_result(node.op, x, 0); };
}

/// 2^20 / sqrt(value) by five Newton steps, with the reference's rounding at each.
int64_t fixed_inverse_root(int value) {
    using Fixed = gemmlowp::FixedPoint<int32_t, 3>;
    if (value == 1) {
        return 1 << 20;
    }
    const int pairs = (std::countl_zero(static_cast<uint32_t>(value)) - 1) / 2 - 1;
    const Fixed half_value = Fixed::FromRaw(value << (2 * pairs - 2));
    const Fixed three_halves = Fixed::FromRaw(3 << 27);
    Fixed root = Fixed::One();
    for (int step = 0; step < 5; ++step) {
        const Fixed cube = gemmlowp::Rescale<3>(root * root * root);
        root = gemmlowp::Rescale<3>(three_halves * root - half_value * cube);
    }
    root = root * gemmlowp::FixedPoint<int32_t, 0>::FromRaw(1518500250); // 1 / sqrt(2)
    return apply_scale(root.raw(), {1, 22 - pairs}, Rounding::Natural);
}

Evaluator inverse_root_evaluator(const Node& node) {
    Scale scale =
        quantise_scale(1.0 / (std::sqrt(scale_of(node.input())) * scale_of(node.output())));
    scale.shift += 20;
    const Bounds range = bounds_of(node.output().type);
    return [=](double stored, double) {
        const int value = static_cast<int>(stored) - zero_point_of(node.input());
        return value <= 0 ? range.max
                          : requantise(fixed_inverse_root(value), scale, node.output(), range);
    };
}

Evaluator evaluator_of(const Node& node) {
    if (node.op.kind == Kind::Rsqrt) {
        return inverse_root_evaluator(node);
    }
    const Tensor& input = node.input();
    const Tensor& output = node.output();
    return [&input, &output, kind = node.op.kind, function = total_function(node)](double stored,
                                                                                   double) {
        const float y =
            function(scale_of(input) * static_cast<float>(stored - zero_point_of(input)));
        const float steps = kind == Kind::Sqrt ? std::trunc(y / scale_of(output))
                                               : std::round(y * (1 / scale_of(output)));
        return saturate(double{steps} + zero_point_of(output), output.type);
    };
}

void lower_interpolated(Builder& builder, const Node& node) {
    Arithmetic arithmetic;
    arithmetic.table = interpolating_table(reference_samples(
        scale_of(node.input()), zero_point_of(node.input()), scale_of(node.output()),
        zero_point_of(node.output()), total_function(node)));
    const View input = builder.read(node.input_id());
    emit_unary(builder, TaskKind::AveragePool, input, builder.write(node.output_id()), arithmetic);
}

} // namespace

void add_table_functions(Rules& all) {
    all.push_back(
        {.operators = "EXP, GELU, LOG, RSQRT (int16)",
         .kinds = {Kind::Exp, Kind::Gelu, Kind::Log, Kind::Rsqrt},
         .method = "One job with the reference kernel's table of 512 interpolated pieces.",
         .applies = [](const Node& node) { return node.input().type == DataType::Int16; },
         .constraints = {same_type({0}, {DataType::Int16}), quantised({0})},
         .lower = lower_interpolated});
    all.push_back(
        {.operators = "COS, ELU, EXP, GELU, LOG, LOGISTIC, RSQRT, SIN, SQRT, SQUARE, TANH (8 bits)",
         .kinds = {Kind::Cos, Kind::Elu, Kind::Exp, Kind::Gelu, Kind::Log, Kind::Logistic,
                   Kind::Rsqrt, Kind::Sin, Kind::Sqrt, Kind::Square, Kind::Tanh},
         .method =
             "A table. Where the reference kernel stops with an error, RSQRT gives the highest "
             "value and SQRT the lowest.",
         .applies = is_integer,
         .constraints = {same_type({0}, {DataType::Int8, DataType::UInt8}), quantised({0})},
         .evaluator = evaluator_of});
}

} // namespace carina::ethos_u
