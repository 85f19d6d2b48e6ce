// TOSA's arithmetic and comparisons. Each is one job where the hardware has its rescales, and
// otherwise works on 32-bit words.
#include "ethos_u/lowering/building/tasks.hpp"
#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/recipes/addition.hpp"
#include "ethos_u/lowering/recipes/broadcasting.hpp"
#include "ethos_u/lowering/recipes/rescales.hpp"
#include "ethos_u/lowering/recipes/words.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

#include <bit>

namespace carina::ethos_u {
namespace {

using Kind = OperatorKind;
using integers::is_identity;
using integers::is_scaled;

/// The factor by which the hardware's slower addition widens the coarser of two 8-bit operands.
constexpr int64_t coarse_factor = 1 << 19;

/// Whether one job can read both operands as they are stored.
bool are_narrow_alike(const Node& node) {
    const auto& [a, b] = node.op.integer.operands;
    const DataType type = node.input(0).type;
    return node.input(1).type == type && takes_zero_point(type, a) && takes_zero_point(type, b);
}

Arithmetic with_zero_points(const Node& node, Arithmetic stage) {
    stage.input_zero_point = node.op.integer.operands[0].zero_in;
    stage.second_zero_point = node.op.integer.operands[1].zero_in;
    return stage;
}

std::array<View, 2> words_of(Builder& builder, const Node& node,
                             const BroadcastOperands& operands) {
    const View a = rescaled(builder, operands.inputs[0], node.op.integer.operands[0]);
    return {a, rescaled(builder, operands.inputs[1], node.op.integer.operands[1])};
}

/// `value` repeated to `shape`, as it must be if every operand was a constant with equal elements.
View in_full(Builder& builder, const View& value, Shape4 shape) {
    if (value.shape == shape) {
        return value;
    }
    const View whole = builder.temporary(value.type, shape);
    emit_binary(builder, TaskKind::Maximum, value, value, whole, {});
    return whole;
}

/// Operands with whole factors need only the two 16-bit multipliers. A power of two that they have
/// in common goes into the output's shift.
std::optional<Arithmetic> with_whole_factors(const Node& node, Arithmetic stage) {
    const std::optional<int64_t> a = whole_factor(node.op.integer.operands[0]),
                                 b = whole_factor(node.op.integer.operands[1]);
    if (!a || !b) {
        return std::nullopt;
    }
    const int common =
        stage.rounding != Rounding::Natural
            ? 0
            : std::min(std::countr_zero(static_cast<uint64_t>(*a | *b)), stage.output_scale.shift);
    stage.output_scale.shift -= common;
    stage.operand_scale = {static_cast<uint32_t>(*a >> common), 0};
    stage.second_multiplier = static_cast<uint16_t>(*b >> common);
    return std::max(*a, *b) >> common <= INT16_MAX ? std::optional(stage) : std::nullopt;
}

std::optional<Arithmetic> with_one_scaled(const Dialect& dialect, const Node& node, TaskKind kind,
                                          Arithmetic stage, DataType output) {
    const auto& rescales = node.op.integer.operands;
    const size_t finer = whole_factor(rescales[1]) == coarse_factor ? 0 : 1;
    const auto [multiplier, shift] = scale_of(rescales[finer]);
    constexpr int longest_shift = 31; // Up to this, the two roundings are the same.
    if (!is_8_bit(node.input().type) || whole_factor(rescales[1 - finer]) != coarse_factor ||
        shift > longest_shift || multiplier > coarse_factor << shift) {
        return std::nullopt;
    }
    stage.operand_rounding = Rounding::Natural;
    std::tie(stage.clamp_min, stage.clamp_max) =
        std::pair(clamp_of(output, stage).min, clamp_of(output, stage).max);
    Addition addition{
        node.input().type, kind == TaskKind::Subtract, {Scale{1, 1}, Scale{1, 1}}, finer, stage};
    addition.operands[finer] = {multiplier, shift + addition.left_shift()};
    return arithmetic_of(dialect, addition, node.output().elements());
}

/// Writes the sum or difference of the operands, through the result and clamp of `settings`.
void emit_sum(Builder& builder, const Node& node, TaskKind kind, const BroadcastOperands& operands,
              const IntegerSettings& settings, const View& output) {
    Arithmetic stage = output_stage(settings);
    if (are_narrow_alike(node)) {
        std::optional<Arithmetic> job = with_whole_factors(node, with_zero_points(node, stage));
        job = job ? job
                  : with_one_scaled(builder.dialect(), node, kind, with_zero_points(node, stage),
                                    output.type);
        if (job) {
            emit_binary(builder, kind, operands.inputs[0], operands.inputs[1], output, *job);
            return;
        }
    }
    const auto [a, b] = words_of(builder, node, operands);
    if (!is_scaled(settings.result)) {
        emit_binary(builder, kind, a, b, output, stage);
        return;
    }
    const View sum = builder.temporary(DataType::Int32, output.shape);
    emit_binary(builder, kind, a, b, sum, {});
    emit_rescale(builder, sum, settings, output);
}

void lower_sum(Builder& builder, const Node& node) {
    const BroadcastOperands operands = read_operands(builder, node, 2);
    emit_sum(builder, node, node.op.kind == Kind::IntegerAdd ? TaskKind::Add : TaskKind::Subtract,
             operands, node.op.integer, builder.write(node.output_id(), operands.output));
}

/// The difference, clamped to its sign, and then a function of that.
void lower_comparison(Builder& builder, const Node& node) {
    const BroadcastOperands operands = read_operands(builder, node, 2);
    const View signs = builder.temporary(DataType::Int8, operands.output);
    emit_sum(builder, node, TaskKind::Subtract, operands, {}, signs);
    std::vector<uint8_t> results;
    for (int sign = INT8_MIN; sign <= INT8_MAX; ++sign) {
        results.push_back((sign > 0 && node.op.kind != Kind::Equal) ||
                                  (sign == 0 && node.op.kind != Kind::Greater)
                              ? 1
                              : 0);
    }
    const View truths = builder.temporary(DataType::Int8, operands.output);
    emit_function(builder, signs, truths, Bytes(std::move(results)));
    finish(builder, node, truths);
}

/// The largest magnitude that an operand can have once it is rescaled.
double magnitude_of(const Node& node, size_t index) {
    const Tensor& tensor = node.input(index);
    const Bounds bounds = bounds_of(tensor.type);
    double most = 0;
    for (const int64_t stored :
         tensor.constant() ? tensor.integers() : std::vector<int64_t>{bounds.min, bounds.max}) {
        most = std::max(most, std::abs(static_cast<double>(
                                  integers::rescaled(stored, node.op.integer.operands[index]))));
    }
    return most;
}

void lower_product(Builder& builder, const Node& node) {
    const IntegerSettings& settings = node.op.integer;
    const BroadcastOperands operands = read_operands(builder, node, 2);
    if (are_narrow_alike(node) && settings.shift == 0 &&
        std::ranges::none_of(settings.operands, is_scaled)) {
        emit_binary(builder, TaskKind::Multiply, operands.inputs[0], operands.inputs[1],
                    builder.write(node.output_id(), operands.output),
                    with_zero_points(node, output_stage(settings)));
        return;
    }
    const auto [a, b] = words_of(builder, node, operands);
    const bool may_wrap =
        settings.shift == 0 && magnitude_of(node, 0) * magnitude_of(node, 1) > INT32_MAX;
    Words words(builder);
    finish(builder, node,
           in_full(builder,
                   may_wrap ? words.wrapping_multiply(a, b) : words.multiply(a, b, settings.shift),
                   operands.output));
}

/// No rescale turns the order of values round, so the extreme of two rescaled operands is that of
/// their results. An 8-bit operand's result is a table.
View result_of_operand(Builder& builder, const Node& node, const View& input, size_t index) {
    const IntegerSettings& settings = node.op.integer;
    const View result = builder.temporary(node.output().type, input.shape);
    if (is_8_bit(input.type) && is_8_bit(result.type)) {
        Operator alone = node.op;
        alone.integer.operands = {settings.operands[index], settings.operands[index]};
        const integers::Function function = integers::function_of(node.graph, alone);
        std::vector<uint8_t> results;
        for (int stored = bounds_of(input.type).min; stored <= bounds_of(input.type).max;
             ++stored) {
            results.push_back(static_cast<uint8_t>(function({stored, stored}, 0)));
        }
        emit_function(builder, input, result, Bytes(std::move(results)));
    } else if (is_identity(settings.operands[index])) {
        emit_rescale(builder, input, settings, result);
    } else {
        emit_rescale(builder, rescaled(builder, input, settings.operands[index]), settings, result);
    }
    return result;
}

void lower_extreme(Builder& builder, const Node& node) {
    const auto [inputs, shape] = read_operands(builder, node, 2);
    const View a = result_of_operand(builder, node, inputs[0], 0),
               b = result_of_operand(builder, node, inputs[1], 1);
    emit_binary(builder,
                node.op.kind == Kind::IntegerMaximum ? TaskKind::Maximum : TaskKind::Minimum, a, b,
                builder.write(node.output_id(), shape), {});
}

/// Each choice is capped at the type's lowest value where it is not wanted; the larger is the
/// result.
void lower_select(Builder& builder, const Node& node) {
    const auto [inputs, shape] = read_operands(builder, node, 3);
    const auto capped = [&, all = inputs, whole = shape](size_t index, int32_t (*cap)(int)) {
        const View caps =
            rescaled(builder, look_up_words(builder, all[0], cap), {}, all[index].type);
        const View result = builder.temporary(caps.type, whole);
        emit_binary(builder, TaskKind::Minimum, all[index], caps, result, {});
        return result;
    };
    const View first =
        capped(1, [](int condition) { return condition != 0 ? INT32_MAX : INT32_MIN; });
    const View second =
        capped(2, [](int condition) { return condition != 0 ? INT32_MIN : INT32_MAX; });
    const View chosen = builder.temporary(first.type, shape);
    emit_binary(builder, TaskKind::Maximum, first, second, chosen, {});
    finish(builder, node, chosen);
}

/// The hardware rounds to nearest, so half a step comes off first. For words that could overflow,
/// so the negative ones get it added instead, and give 1 too much.
View shifted_down(Builder& builder, const View& value, const View& amounts, bool is_narrow) {
    Words words(builder);
    const View half = look_up_words(builder, amounts, [](int amount) {
        return amount < 1 || amount > 31 ? 0 : 1 << (amount - 1);
    });
    const auto shifted = [&](const View& part) {
        return words.binary(TaskKind::ShiftRight, part, amounts);
    };
    if (is_narrow) {
        return shifted(words.subtract(value, half));
    }
    const View above =
        shifted(words.subtract(words.binary(TaskKind::Maximum, value, words.constant(0)), half));
    const View below =
        shifted(words.add(words.binary(TaskKind::Minimum, value, words.constant(0)), half));
    return words.add(
        above, words.subtract(below, words.binary(TaskKind::Minimum, half, words.constant(1))));
}

void lower_shift(Builder& builder, const Node& node) {
    const BroadcastOperands operands = read_operands(builder, node, 2);
    const auto [value, amounts] = words_of(builder, node, operands);
    const bool is_narrow = magnitude_of(node, 0) <= 1 << 15;
    Words words(builder);
    View result;
    if (node.op.kind == Kind::ShiftRight) {
        result = node.op.integer.rounds ? words.binary(TaskKind::ShiftRight, value, amounts)
                                        : shifted_down(builder, value, amounts, is_narrow);
    } else { // What the hardware's own shift does on overflow is not known.
        const View powers = look_up_words(
            builder, amounts, [](int amount) { return static_cast<int32_t>(1U << (amount & 31)); });
        result = size_of(node.input().type) <= 2 && is_narrow
                     ? words.multiply(value, powers)
                     : words.wrapping_multiply(value, powers);
    }
    finish(builder, node, in_full(builder, result, operands.output));
}

} // namespace

void add_integer_arithmetic(Rules& all) {
    const auto add = [&](const char* operators, std::vector<Kind> kinds, const char* method,
                         void (*lower)(Builder&, const Node&)) {
        all.push_back({.operators = operators,
                       .kinds = std::move(kinds),
                       .method = method,
                       .constraints = integer_constraints({0, 1}, integer_types()),
                       .lower = lower,
                       .evaluator = integer_evaluator});
    };
    add("TOSA: ADD, SUB, NEGATE, BITWISE_NOT, LOGICAL_NOT",
        {Kind::IntegerAdd, Kind::IntegerSubtract},
        "One job with the RESCALEs on both sides, if both operands are scaled by small whole "
        "numbers or one int8 operand by 2^19. Otherwise up to four, on int32.",
        lower_sum);
    add("TOSA: MUL", {Kind::IntegerMultiply},
        "One job with the RESCALEs on both sides, if those before it do not scale. An int32 "
        "product that may overflow is made of 16-bit parts, which is slow.",
        lower_product);
    add("TOSA: MAXIMUM, MINIMUM, LOGICAL_AND, LOGICAL_OR",
        {Kind::IntegerMaximum, Kind::IntegerMinimum},
        "One job, after each operand has been rescaled to the output.", lower_extreme);
    add("TOSA: EQUAL, GREATER, GREATER_EQUAL, LOGICAL_XOR",
        {Kind::Equal, Kind::Greater, Kind::GreaterEqual}, "A subtraction, and a clamp or a table.",
        lower_comparison);
    add("TOSA: ARITHMETIC_RIGHT_SHIFT, LOGICAL_LEFT_SHIFT", {Kind::ShiftRight, Kind::ShiftLeft},
        "On int32: one job for a right shift that rounds, and several for the others.",
        lower_shift);
    add("TOSA: SELECT", {Kind::Select}, "Two minima with masks, and their maximum.", lower_select);
    all.back().evaluator = nullptr;
    all.back().constraints.push_back(same_type({1, 2}, integer_types()));
}

} // namespace carina::ethos_u
