// TOSA's functions of one tensor. From 8 bits to 8 bits they are tables, and do not come here.
#include "ethos_u/lowering/building/tasks.hpp"
#include "ethos_u/lowering/numbers/interpolation.hpp"
#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/recipes/rescales.hpp"
#include "ethos_u/lowering/recipes/words.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

namespace carina::ethos_u {
namespace {

using Kind = OperatorKind;

/// The hardware interpolates a table of int16 with this many bits of fraction, as TOSA does.
constexpr int fraction_bits = 7, steps = 1 << fraction_bits;

View read_values(Builder& builder, const Node& node) {
    return builder.read(node.input_id(), pointwise_shape(node.input().shape));
}

void lower_rescale(Builder& builder, const Node& node) {
    finish(builder, node, read_values(builder, node));
}

void lower_abs(Builder& builder, const Node& node) {
    const View value = rescaled(builder, read_values(builder, node), node.op.integer.operands[0]);
    const View magnitudes = builder.temporary(DataType::Int32, value.shape);
    emit_unary(builder, TaskKind::Abs, value, magnitudes, {});
    finish(builder, node, magnitudes);
}

/// The hardware's count is known only above 0. The others are counted as 1, and then corrected.
void lower_leading_zeros(Builder& builder, const Node& node) {
    Words words(builder);
    const View value = rescaled(builder, read_values(builder, node), node.op.integer.operands[0]);
    const View counts =
        words.leading_zeros(words.binary(TaskKind::Maximum, value, words.constant(1)));
    const View corrections = look_up_words(builder, value, [](int x) {
        return x < 0 ? -31 : x == 0 ? 1 : 0;
    });
    finish(builder, node, words.add(counts, corrections));
}

View looked_up(Builder& builder, const View& input, Bytes table) {
    Arithmetic arithmetic;
    arithmetic.table = std::move(table);
    const View result = builder.temporary(DataType::Int16, input.shape);
    emit_unary(builder, TaskKind::AveragePool, input, result, arithmetic);
    return result;
}

/// Whether the RESCALE after the table only drops the fraction, and the table has no step too
/// steep.
bool is_hardware_table(const Node& node, const std::vector<int64_t>& samples) {
    const IntegerRescale& result = node.op.integer.result;
    const auto [multiplier, shift] = scale_of(result);
    const auto too_steep = [](int64_t a, int64_t b) {
        return b - a != static_cast<int16_t>(b - a);
    };
    return shift >= fraction_bits && multiplier == uint64_t{1} << (shift - fraction_bits) &&
           !result.rounds_twice && std::ranges::adjacent_find(samples, too_steep) == samples.end();
}

/// Otherwise four tables give the two neighbours and their weights.
View interpolated_words(Builder& builder, const View& input, const std::vector<int64_t>& samples) {
    Words words(builder);
    const auto weighted = [&](size_t neighbour) {
        std::vector<int64_t> values, weights;
        for (size_t i = 0; i + 1 < samples.size(); ++i) {
            values.insert(values.end(), {samples[i + neighbour], 0});
            weights.insert(weights.end(),
                           {neighbour == 0 ? steps : 0, neighbour == 0 ? -steps : steps});
        }
        const View value = looked_up(builder, input, pack_integers(DataType::Int16, values));
        return words.multiply(value,
                              looked_up(builder, input, pack_integers(DataType::Int16, weights)));
    };
    const View first = weighted(0);
    return words.add(first, weighted(1));
}

void lower_table(Builder& builder, const Node& node) {
    const View input = read_values(builder, node);
    const std::vector<int64_t> samples = node.input(1).integers();
    if (input.type != DataType::Int16) {
        const View result = builder.temporary(DataType::Int8, input.shape);
        emit_function(builder, input, result, node.input(1).data);
        finish(builder, node, result);
    } else if (is_hardware_table(node, samples)) {
        Operator rest = node.op;
        rest.integer.result = {.zero_out = rest.integer.result.zero_out};
        finish(builder, {node.graph, rest},
               looked_up(builder, input, interpolating_table(samples)));
    } else {
        finish(builder, node, interpolated_words(builder, input, samples));
    }
}

} // namespace

void add_integer_functions(Rules& all) {
    all.push_back(
        {.operators = "TOSA: RESCALE, CLAMP, CAST",
         .kinds = {Kind::Rescale},
         .method = "Part of the operator beside it where that can be, and otherwise one job. From "
                   "int32 with a scale for each channel, one job for each run of equal shifts. A "
                   "CAST to a narrower type is a view of the low bits.",
         .constraints = {input_type(0, "The input", integer_types()), output_type(integer_types())},
         .lower = lower_rescale,
         .evaluator = integer_evaluator,
         .has_one_task = true});
    all.back().constraints.front().remedy =
        "Give an int48 result to one RESCALE, with nothing in between";
    all.push_back(
        {.operators = "TOSA: TABLE",
         .kinds = {Kind::Table},
         .method =
             "A table. For int16 it is one job if a RESCALE by 2^-7 follows, and otherwise seven.",
         .constraints = integer_constraints({0}, {DataType::Int8, DataType::Int16}),
         .lower = lower_table,
         .evaluator = integer_evaluator});
    all.back().constraints.push_back(constant_input(1, "The table"));
    all.back().constraints.push_back({"The table has the input's type", "Export the network again",
                                      [](const Node& node) -> Breach {
                                          return node.input(1).type == node.input().type
                                                     ? ""
                                                     : "it is " +
                                                           std::string(name_of(node.input(1).type));
                                      }});
    for (const bool counts : {false, true}) {
        all.push_back({.operators = counts ? "TOSA: CLZ" : "TOSA: ABS",
                       .kinds = {counts ? Kind::CountLeadingZeros : Kind::IntegerAbs},
                       .method = counts ? "Five jobs on int32." : "One job on int32.",
                       .constraints = integer_constraints({0}, integer_types()),
                       .lower = counts ? lower_leading_zeros : lower_abs,
                       .evaluator = integer_evaluator});
    }
}

} // namespace carina::ethos_u
