// Plain integer operators of two operands, most of them TOSA's. Each operand and the result have a
// whole scale of their own here, so most are one job with all their RESCALEs.
#include "ethos_u/lowering/numbers/interpolation.hpp"
#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/recipes/broadcasting.hpp"
#include "ethos_u/lowering/recipes/rescales.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"
#include "ethos_u85/lowering/lowering.hpp"
#include "integers/integers.hpp"

namespace carina::ethos_u85 {
namespace {

using Kind = OperatorKind;
using code::Elementwise;

Elementwise mode_of(Kind kind) {
    switch (kind) {
    case Kind::IntegerAdd: return Elementwise::Add;
    case Kind::IntegerSubtract: return Elementwise::Sub;
    case Kind::Divide:
    case Kind::IntegerDivide: return Elementwise::Div;
    case Kind::Minimum:
    case Kind::IntegerMinimum: return Elementwise::Min;
    case Kind::Maximum:
    case Kind::IntegerMaximum: return Elementwise::Max;
    case Kind::ShiftLeft: return Elementwise::Shl;
    case Kind::ShiftRight: return Elementwise::Shr;
    case Kind::ShiftRightLogical: return Elementwise::Lsr;
    case Kind::BitwiseAnd: return Elementwise::And;
    case Kind::BitwiseOr: return Elementwise::Or;
    case Kind::BitwiseXor: return Elementwise::Xor;
    case Kind::Equal: return Elementwise::Equal;
    case Kind::Greater: return Elementwise::Greater;
    default: return Elementwise::GreaterEqual;
    }
}

/// The two operands of one job, and what it needs to know of them.
struct Pair {
    std::array<View, 2> views;
    Arithmetic arithmetic;
    Variant variant;
    Shape4 shape; ///< Of the result.
};

/// Operands that the job cannot take as they are stored become words first.
Pair read_pair(Builder& builder, const Node& node, bool may_scale, const Arithmetic& stage) {
    const auto [inputs, shape] = read_operands(builder, node, 2);
    const auto& rescales = node.op.integer.operands;
    const DataType type = inputs[0].type;
    Pair pair{{inputs[0], inputs[1]}, stage, {}, shape};
    const auto suits = [&](const IntegerRescale& rescale) {
        return may_scale ? takes_zero_point(type, rescale) : integers::is_identity(rescale);
    };
    if (inputs[1].type != type || !std::ranges::all_of(rescales, suits)) {
        pair.views = {rescaled(builder, inputs[0], rescales[0]),
                      rescaled(builder, inputs[1], rescales[1])};
        return pair;
    }
    const auto scaler = [](const IntegerRescale& rescale) {
        return Scaler{scale_of(rescale),
                      rescale.rounds_twice ? code::Rounding::Double : code::Rounding::Natural};
    };
    pair.variant.operand_scalers = {scaler(rescales[0]), scaler(rescales[1])};
    pair.arithmetic.input_zero_point = rescales[0].zero_in;
    pair.arithmetic.second_zero_point = rescales[1].zero_in;
    return pair;
}

void lower_scaled(Builder& builder, const Node& node) {
    const auto [views, arithmetic, variant, shape] =
        read_pair(builder, node, true, output_stage(node.op.integer));
    emit_elementwise(builder, mode_of(node.op.kind), views[0], views[1],
                     builder.write(node.output_id(), shape), arithmetic, variant);
}

void lower_comparison(Builder& builder, const Node& node) {
    const auto [views, arithmetic, variant, shape] = read_pair(builder, node, true, {});
    const View truths = builder.temporary(DataType::Int8, shape);
    emit_comparison(builder, mode_of(node.op.kind), views[0], views[1], truths, arithmetic,
                    variant);
    finish(builder, node, truths);
}

/// These are only known without any scale. The format has a CAST take a left shift's low bits.
void lower_plain(Builder& builder, const Node& node) {
    auto [views, arithmetic, variant, shape] = read_pair(builder, node, false, {});
    const Elementwise mode = mode_of(node.op.kind);
    if (mode == Elementwise::Div || mode == Elementwise::Shl) {
        views = {rescaled(builder, views[0], {}), rescaled(builder, views[1], {})};
    }
    variant.rounding = mode == Elementwise::Shr && !node.op.integer.rounds
                           ? code::Rounding::Down
                           : code::Rounding::Natural;
    const View result = builder.temporary(views[0].type, shape);
    emit_elementwise(builder, mode, views[0], views[1], result, arithmetic, variant);
    finish(builder, node, result);
}

void lower_words(Builder& builder, const Node& node) {
    const auto [inputs, shape] = read_operands(builder, node, 2);
    emit_elementwise(builder, mode_of(node.op.kind), inputs[0], inputs[1],
                     builder.write(node.output_id(), shape));
}

/// A division takes the chip 33 cycles, which only pays where it keeps the neighbours in one call.
Rule rule_for_words() {
    return {.operators = "DIV, MAXIMUM, MINIMUM (int32)",
            .kinds = {Kind::Divide, Kind::Maximum, Kind::Minimum},
            .method = "One elementwise job. What a division by 0 gives is not known.",
            .applies = [](const Node& node) { return node.output().type == DataType::Int32; },
            .constraints = {same_type({0, 1}, {DataType::Int32}),
                            {"There is no fused activation", "Make it an operator of its own",
                             [](const Node& node) -> Breach {
                                 return node.attributes().activation == Activation::None
                                            ? ""
                                            : "there is one";
                             }}},
            .lower = lower_words,
            .only_moves = true};
}

void lower_selection(Builder& builder, const Node& node) {
    const auto [inputs, shape] = read_operands(builder, node, 3);
    const View chosen = builder.temporary(inputs[1].type, shape);
    emit_selection(builder, inputs[0], inputs[1], inputs[2], chosen);
    finish(builder, node, chosen);
}

/// With one table to words, the chip keeps the fraction as TOSA does.
void lower_wide_table(Builder& builder, const Node& node) {
    const View input = builder.read(node.input_id());
    const View words = builder.temporary(DataType::Int32, input.shape);
    Arithmetic arithmetic;
    arithmetic.table = interpolating_table(node.input(1).integers());
    emit_unary(builder, TaskKind::AveragePool, input, words, arithmetic);
    finish(builder, node, words);
}

bool needs_wide_table(const Node& node) {
    if (node.input().type != DataType::Int16 || node.input(1).type != DataType::Int16) {
        return false;
    }
    const std::vector<int64_t> samples = node.input(1).integers();
    const auto too_steep = [](int64_t a, int64_t b) {
        return b - a != static_cast<int16_t>(b - a);
    };
    const auto [multiplier, shift] = scale_of(node.op.integer.result);
    const bool drops_fraction = shift >= 7 && multiplier == uint64_t{1} << (shift - 7) &&
                                !node.op.integer.result.rounds_twice;
    return !drops_fraction && std::ranges::adjacent_find(samples, too_steep) == samples.end();
}

} // namespace

void amend_integer_arithmetic(Rules& all) {
    const auto amend = [&](Kind kind, const char* method,
                           void (*lower)(Builder&, const Node&)) -> Rule& {
        Rule& rule = *first_for(all, kind);
        rule.method = method;
        rule.lower = lower;
        return rule;
    };
    const char* const one_job = "One job with the RESCALEs on both sides, if the operands have one "
                                "type of 8 or 16 bits. Otherwise they become int32 first.";
    amend(Kind::IntegerAdd, one_job, lower_scaled);
    amend(Kind::IntegerMaximum, one_job, lower_scaled);
    amend(Kind::Equal, one_job, lower_comparison);
    amend(Kind::Select, "A mask, and three bitwise operations with it.", lower_selection);
    Rule& plain = amend(Kind::ShiftRight, "One job.", lower_plain);
    plain.operators = "TOSA: ARITHMETIC_RIGHT_SHIFT, LOGICAL_LEFT_SHIFT, LOGICAL_RIGHT_SHIFT, "
                      "BITWISE_AND, BITWISE_OR, BITWISE_XOR, INTDIV";
    plain.kinds.insert(plain.kinds.end(), {Kind::ShiftRightLogical, Kind::BitwiseAnd,
                                           Kind::BitwiseOr, Kind::BitwiseXor, Kind::IntegerDivide});

    all.insert(std::min(first_for(all, Kind::Divide), first_for(all, Kind::Maximum)),
               rule_for_words());

    Rule table = *first_for(all, Kind::Table);
    table.operators = "TOSA: TABLE (int16, with its fraction)";
    table.method = "One job, and a second for its RESCALE, unless two neighbours in the table lie "
                   "over 32767 apart.";
    table.applies = needs_wide_table;
    table.lower = lower_wide_table;
    all.insert(first_for(all, Kind::Table), std::move(table));
}

} // namespace carina::ethos_u85
