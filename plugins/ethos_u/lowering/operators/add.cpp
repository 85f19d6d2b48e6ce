// The reference shifts both operands left, scales them to half of the larger scale, adds, and
// scales to the output. The hardware has that as its slower form of addition. Its faster form
// takes two 16-bit multipliers; for 8 bits these often give the same result for all 65536 pairs
// of operands, which is tested here.
#include "ethos_u/lowering/broadcasting.hpp"
#include "ethos_u/lowering/catalogue.hpp"
#include "ethos_u/lowering/constraints.hpp"
#include "ethos_u/lowering/scales.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace carina::ethos_u {
namespace {

constexpr int64_t min_elements_for_search = 1024;
constexpr int64_t max_multiplier = INT16_MAX;

bool subtracts(const Node& node) {
    return node.op.kind == OperatorKind::Subtract;
}

struct Reference {
    int left_shift = 20;
    std::array<Scale, 2> operands;
    Scale output;

    explicit Reference(const Node& node) : left_shift(is_8_bit(node.output().type) ? 20 : 15) {
        const double twice = 2.0 * std::max(scale_of(node.input(0)), scale_of(node.input(1)));
        operands = {quantise_scale(scale_of(node.input(0)) / twice),
                    quantise_scale(scale_of(node.input(1)) / twice)};
        output = quantise_scale(twice / std::ldexp(double{scale_of(node.output())}, left_shift));
    }

    [[nodiscard]] int64_t term(const Node& node, size_t index, int stored) const {
        const int64_t value = stored - zero_point_of(node.input(index));
        const int64_t scaled = apply_scale(value * (int64_t{1} << left_shift), operands[index]);
        return index == 1 && subtracts(node) ? -scaled : scaled;
    }
};

Evaluator evaluator_of(const Node& node) {
    const Bounds bounds = activation_bounds(node.attributes().activation, node.output());
    return [=, reference = Reference(node)](double a, double b) {
        const int64_t sum = reference.term(node, 0, static_cast<int>(a)) +
                            reference.term(node, 1, static_cast<int>(b));
        return requantise(sum, reference.output, node.output(), bounds);
    };
}

/// The last convergent of `ratio`, in (0, 1], whose denominator is a multiplier.
std::pair<int64_t, int64_t> as_fraction(double ratio) {
    std::pair<int64_t, int64_t> before{1, 0}, best{0, 1};
    for (double rest = ratio; rest > 1.0 / max_multiplier;) {
        const auto whole = static_cast<int64_t>(1 / rest);
        if (whole * best.second + before.second > max_multiplier) {
            break;
        }
        before = std::exchange(
            best, {whole * best.first + before.first, whole * best.second + before.second});
        rest = 1 / rest - static_cast<double>(whole);
    }
    return best;
}

/// `apply_scale` and the clamp for sums below 2^31, quick enough for every pair of operands.
struct Stage {
    int64_t multiplier = 0, half = 0, nudge = 0, min = 0, max = 0;
    int shift = 0;

    Stage(const Arithmetic& arithmetic, Scale scale, Rounding rounding)
        : multiplier(scale.multiplier), half((int64_t{1} << scale.shift) / 2),
          nudge(rounding == Rounding::Double && scale.shift > 31 ? 1 << 30 : 0),
          min(arithmetic.clamp_min - arithmetic.output_zero_point),
          max(arithmetic.clamp_max - arithmetic.output_zero_point), shift(scale.shift) {}

    int64_t operator()(int64_t sum) const {
        return std::clamp((sum * multiplier + half + (sum < 0 ? -nudge : nudge)) >> shift, min,
                          max);
    }
};

bool matches(const Node& node, const Reference& reference, const Arithmetic& fast) {
    const int first = bounds_of(node.output().type).min;
    const Stage exact(fast, reference.output, Rounding::Double);
    const Stage trial(fast, fast.output_scale, fast.rounding);
    const int64_t step = subtracts(node) ? -fast.second_multiplier : fast.second_multiplier;
    std::array<int64_t, 256> seconds{};
    for (int b = 0; b < 256; ++b) {
        seconds[static_cast<size_t>(b)] = reference.term(node, 1, first + b);
    }
    for (int a = first; a < first + 256; ++a) {
        const int64_t term = reference.term(node, 0, a);
        int64_t sum = int64_t{a - fast.input_zero_point} * fast.operand_scale.multiplier +
                      (first - fast.second_zero_point) * step;
        for (const int64_t second : seconds) {
            if (exact(term + second) != trial(sum)) {
                return false;
            }
            sum += step;
        }
    }
    return true;
}

std::optional<Arithmetic> fast_form(const Node& node, const Reference& reference, Arithmetic fast,
                                    size_t finer) {
    const auto real = [](Scale scale) { return std::ldexp(scale.multiplier, -scale.shift); };
    const auto [small, large] = as_fraction(2 * real(reference.operands[finer]));
    fast.operand_scale = {static_cast<uint32_t>(finer == 0 ? small : large), 0};
    fast.second_multiplier = static_cast<uint16_t>(finer == 0 ? large : small);
    const Scale scale = quantise_scale(
        std::ldexp(real(reference.output), reference.left_shift - 1) / static_cast<double>(large));
    // One more in the multiplier sends exact ties away from zero, as the reference does.
    for (const uint32_t extra : {0U, 1U}) {
        for (const Rounding rounding : {Rounding::Natural, Rounding::Double}) {
            fast.output_scale = {std::min<uint32_t>(scale.multiplier + extra, INT32_MAX),
                                 scale.shift};
            fast.rounding = rounding;
            if (matches(node, reference, fast)) {
                return fast;
            }
        }
    }
    return std::nullopt;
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
    std::array operands{builder.read(node.input_id(0), shapes.a),
                        builder.read(node.input_id(1), shapes.b)};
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
    Arithmetic arithmetic =
        arithmetic_between(node.input(0), node.output(), node.attributes().activation);
    arithmetic.second_zero_point = zero_point_of(node.input(1));
    if (const auto shifts = plain_shifts(node)) {
        emit_shifted(builder, node, kind, arithmetic, *shifts);
        return;
    }
    const Reference reference(node);
    const size_t finer = scale_of(node.input(0)) <= scale_of(node.input(1)) ? 0 : 1;
    if (is_8_bit(node.output().type) && node.output().elements() >= min_elements_for_search) {
        if (const std::optional<Arithmetic> fast = fast_form(node, reference, arithmetic, finer)) {
            emit_operator(builder, node, kind, *fast);
            return;
        }
    }
    const Scale scale = reference.operands[finer];
    arithmetic.operand_scaling = finer == 0 ? OperandScaling::First32 : OperandScaling::Second32;
    arithmetic.operand_scale = {scale.multiplier, scale.shift - reference.left_shift};
    arithmetic.output_scale = reference.output;
    emit_operator(builder, node, kind, arithmetic);
}

} // namespace

void add_add(Catalogue& all) {
    all.push_back({.operators = "ADD, SUB",
                   .kinds = {OperatorKind::Add, OperatorKind::Subtract},
                   .method = "One elementwise job. Either operand, or both, may be broadcast or "
                             "constant. An int32 result that overflows saturates.",
                   .applies = is_integer,
                   .constraints = arithmetic_constraints(),
                   .lower = lower_add,
                   .evaluator = evaluator_of,
                   .has_one_task = true});
}

} // namespace carina::ethos_u
