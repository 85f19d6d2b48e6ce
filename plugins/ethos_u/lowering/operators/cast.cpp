// Conversions of stored values. Elements are little-endian, so the low part of one is its start.
#include "ethos_u/lowering/building/tasks.hpp"
#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

namespace carina::ethos_u {
namespace {

/// C's conversion between integer types, which keeps the low bits.
double wrapped(double value, DataType type) {
    const auto whole = static_cast<int64_t>(value);
    const auto [min, max] = bounds_of(type);
    return static_cast<double>(((whole - min) & (int64_t{max} - min)) + min);
}

Evaluator evaluator_of(const Node& node) {
    const int sign = node.op.kind == OperatorKind::Negate ? -1 : 1;
    return [sign, type = node.output().type](double stored, double) {
        return wrapped(sign * stored, type);
    };
}

void lower_cast(Builder& builder, const Node& node) {
    if (size_of(node.output().type) <= size_of(node.input().type)) {
        builder.define(node.output_id(), builder.value(node.input_id()));
        return;
    }
    const View input = builder.read(node.input_id());
    emit_scalar(builder, TaskKind::Add, input, 0, builder.write(node.output_id()), {});
}

void lower_negate(Builder& builder, const Node& node) {
    const View input = builder.read(node.input_id());
    const View negated = builder.temporary(DataType::Int32, input.shape);
    Arithmetic arithmetic;
    arithmetic.swapped = true;
    emit_scalar(builder, TaskKind::Subtract, input, 0, negated, arithmetic);
    builder.define(node.output_id(), strided_of(negated));
}

} // namespace

void add_cast(Rules& all) {
    const std::vector types{DataType::Int8, DataType::UInt8, DataType::Int16, DataType::Int32};
    all.push_back(
        {.operators = "CAST",
         .kinds = {OperatorKind::Cast},
         .method =
             "Between integer types: one job to a wider type, and else a view of the low bits.",
         .applies = is_integer,
         .constraints = {input_type(0, "The input", types), output_type(types)},
         .lower = lower_cast,
         .evaluator = evaluator_of,
         .only_moves = true});
    all.push_back(
        {.operators = "NEG",
         .kinds = {OperatorKind::Negate},
         .method = "Like the reference kernel it negates stored values, whatever their "
                   "scales and zero points, and the lowest int8 or int16 stays as it is.",
         .applies = is_integer,
         .constraints = {same_type({0}, {DataType::Int8, DataType::Int16, DataType::Int32})},
         .lower = lower_negate,
         .evaluator = evaluator_of,
         .undefined = int32_overflow});
}

} // namespace carina::ethos_u
