#include "ethos_u/lowering/broadcasting.hpp"
#include "ethos_u/lowering/catalogue.hpp"
#include "ethos_u/lowering/constraints.hpp"
#include "ethos_u/lowering/scales.hpp"

#include <fmt/core.h>

namespace carina::ethos_u {
namespace {

Scale product_scale(const Node& node) {
    return quantise_scale(scale_of(node.input(0)) * scale_of(node.input(1)) /
                          scale_of(node.output()));
}

/// The reference kernel shifts the product left in 32 bits, and wraps where the NPU saturates.
Finding check_gain(const Node& node) {
    if (node.output().type == DataType::Int32) {
        return {};
    }
    const double gain =
        double{scale_of(node.input(0))} * scale_of(node.input(1)) / scale_of(node.output());
    return gain < (node.input(0).type == DataType::Int16 ? 1 : 32768)
               ? Finding{}
               : fmt::format("it is {:g}", gain);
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

void add_multiply(Catalogue& all) {
    std::vector<Constraint> constraints = arithmetic_constraints();
    constraints.push_back(
        {"The product of the inputs' scales over the output's is below 32768, or for int16 below 1",
         "Give the output a scale that spans its values", check_gain});
    all.push_back({.operators = "MUL",
                   .kinds = {OperatorKind::Multiply},
                   .method = "One elementwise job. Either operand, or both, may be broadcast or "
                             "constant. An int32 result that overflows saturates.",
                   .applies = is_integer,
                   .constraints = std::move(constraints),
                   .lower = lower_multiply,
                   .evaluator = evaluator_of,
                   .has_one_task = true});
}

} // namespace carina::ethos_u
