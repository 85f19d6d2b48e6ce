// Operators that are one scale and a clamp.
#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/recipes/words.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

#include <cmath>
#include <utility>

namespace carina::ethos_u {
namespace {

using Kind = OperatorKind;

Scale ratio_of(const Node& node) {
    const Scale scale = quantise_scale(double{scale_of(node.input())} / scale_of(node.output()));
    // Any gain could wrap some int32 value. As in int32 arithmetic, that saturates.
    return node.input().type == DataType::Int32 ? scale
                                                : checked_scale(scale, magnitude_of(node.input()));
}

Bounds result_bounds(const Node& node) {
    switch (node.op.kind) {
    case Kind::Relu: return real_bounds(0, INFINITY, node.output());
    case Kind::Relu6: return real_bounds(0, 6, node.output());
    case Kind::Relu0To1: return real_bounds(0, 1, node.output());
    case Kind::ReluMinus1To1: return real_bounds(-1, 1, node.output());
    default: return bounds_of(node.output().type);
    }
}

Evaluator evaluator_of(const Node& node) {
    return [=, scale = ratio_of(node), bounds = result_bounds(node)](double stored, double) {
        const int64_t value = static_cast<int64_t>(stored) - zero_point_of(node.input());
        return requantise(node.op.kind == Kind::Abs ? std::abs(value) : value, scale, node.output(),
                          bounds);
    };
}

/// Only a convolution scales into 32 bits, and it adds no zero point there.
void emit_widening(Builder& builder, const View& input, const View& output, Arithmetic arithmetic) {
    const int zero_point = std::exchange(arithmetic.output_zero_point, 0);
    const View scaled = zero_point == 0 ? output : builder.temporary(output.type, output.shape);
    emit_channel_factors(builder, input, scaled,
                         std::vector<int16_t>(static_cast<size_t>(input.shape.c), 1), arithmetic);
    if (zero_point != 0) {
        emit_scalar(builder, TaskKind::Add, scaled, zero_point, output, {});
    }
}

/// A 32-bit input has no zero point.
void emit_narrowing(Builder& builder, View input, const View& output, Arithmetic arithmetic) {
    if (const int zero_point = std::exchange(arithmetic.input_zero_point, 0); zero_point != 0) {
        const View centred = builder.temporary(input.type, input.shape);
        emit_scalar(builder, TaskKind::Subtract, input, zero_point, centred, {});
        input = centred;
    }
    Words(builder).rescale(input, arithmetic.output_scale, output, arithmetic);
}

void lower_rescaling(Builder& builder, const Node& node) {
    Arithmetic arithmetic = arithmetic_between(node.input(), node.output());
    arithmetic.output_scale = ratio_of(node);
    arithmetic.clamp_min = result_bounds(node).min;
    arithmetic.clamp_max = result_bounds(node).max;
    const View input = builder.read(node.input_id());
    const View output = builder.write(node.output_id());
    if (output.type == DataType::Int32) {
        emit_widening(builder, input, output, arithmetic);
    } else if (input.type == DataType::Int32) {
        emit_narrowing(builder, input, output, arithmetic);
    } else {
        emit_unary(builder, node.op.kind == Kind::Abs ? TaskKind::Abs : TaskKind::AveragePool,
                   input, output, arithmetic);
    }
}

} // namespace

void add_rescaling(Rules& all) {
    const std::vector types{DataType::Int8, DataType::UInt8, DataType::Int16, DataType::Int32};
    const Rule common{.applies = is_integer,
                      .constraints = {same_type({0}, quantised_types()), quantised({0})},
                      .lower = lower_rescaling,
                      .evaluator = evaluator_of,
                      .has_one_task = true,
                      .undefined = int32_overflow};
    const auto add = [&](const char* operators, std::vector<Kind> kinds, const char* method) {
        all.push_back(common);
        all.back().operators = operators;
        all.back().kinds = std::move(kinds);
        all.back().method = method;
    };
    add("QUANTIZE", {Kind::Quantise},
        "Between integer types, one scaling job. A change between int8 and uint8 alone is free "
        "before or after a convolution. From "
        "float32, see the section on floats.");
    all.back().constraints = {
        input_type(0, "The input", types),
        output_type(types),
        quantised({0}),
        {"The input and the output are not both int32", "Quantise to 8 or 16 bits",
         [](const Node& node) -> Breach {
             return size_of(node.input().type) + size_of(node.output().type) == 8 ? "they are" : "";
         }}};
    add("RELU, RELU6, RELU_N1_TO_1, RELU_0_TO_1",
        {Kind::Relu, Kind::Relu6, Kind::ReluMinus1To1, Kind::Relu0To1},
        "A scale and a clamp. With 8 bits and an unchanged scale, the clamp of the job before it.");
    add("ABS", {Kind::Abs}, "One elementwise job.");
}

} // namespace carina::ethos_u
