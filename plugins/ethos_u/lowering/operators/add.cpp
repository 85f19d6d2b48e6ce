// The reference shifts both operands left, scales them to half of the larger scale, adds, and
// scales to the output. The hardware has that as its slower form of addition. Its faster form
// takes two 16-bit multipliers; for 8 bits these often give the same result for all 65536 pairs
// of operands. Only results near a tie can differ, and those are all tested.
#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/recipes/broadcasting.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace carina::ethos_u {
namespace {

constexpr int64_t min_elements_for_search = 1024;
constexpr int64_t max_multiplier = INT16_MAX;
/// The faster form may stray this far in the ratio of its two multipliers, and in the output's.
constexpr double max_ratio_error = 0x1p-21;
constexpr int64_t multiplier_range = 256;
/// It is tried if a step of the coarser operand is within this factor of a step of the output.
constexpr double max_step = 1024;
/// So, in the units of the reference's sum (below 2^28), it is off by at most 64 for the ratio, 65
/// for the output's multiplier and 1 for the reference's rounding. Its own double rounding adds
/// at most 2^30 / 2^30 of its units, each of which is 2^19 / `min_multiplier` of these.
constexpr int64_t min_multiplier = max_multiplier / 2;
constexpr int64_t tolerance = 256;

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

using Fraction = std::pair<int64_t, int64_t>;

/// The fractions nearest to `ratio`, in (0, 1], whose terms can be multipliers; the best first.
std::vector<Fraction> fractions_near(double ratio) {
    Fraction before{1, 0};
    Fraction best{0, 1};
    const auto mediant = [&](int64_t count) {
        return Fraction{count * best.first + before.first, count * best.second + before.second};
    };
    for (double rest = ratio; rest > 1.0 / max_multiplier;) {
        const auto whole = static_cast<int64_t>(1 / rest);
        if (mediant(whole).second > max_multiplier) {
            break;
        }
        before = std::exchange(best, mediant(whole));
        rest = 1 / rest - static_cast<double>(whole);
    }
    const int64_t most = (max_multiplier - before.second) / best.second;
    return {best, mediant(most), mediant(std::max<int64_t>(most - 1, 0))};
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

/// A sum of the faster form, and the result that it must give.
struct Case {
    int64_t sum = 0, result = 0;
};

/// The pairs of operands whose result is so near a tie that the two forms might round it apart.
std::vector<std::array<int, 3>> close_calls(const Node& node, const Reference& reference,
                                            const Arithmetic& arithmetic) {
    const int first = bounds_of(node.output().type).min;
    const Stage exact(arithmetic, reference.output, Rounding::Double);
    std::array<int64_t, 256> seconds{};
    for (int b = 0; b < 256; ++b) {
        seconds[static_cast<size_t>(b)] = reference.term(node, 1, first + b);
    }
    const int64_t margin = tolerance * exact.multiplier + exact.nudge;
    std::vector<std::array<int, 3>> calls;
    for (int a = first; a < first + 256; ++a) {
        const int64_t term = reference.term(node, 0, a);
        for (int b = 0; b < 256; ++b) {
            const int64_t sum = term + seconds[static_cast<size_t>(b)];
            if (((sum * exact.multiplier + exact.half + margin) & (2 * exact.half - 1)) <=
                2 * margin) {
                calls.push_back({a, first + b, static_cast<int>(exact(sum))});
            }
        }
    }
    return calls;
}

/// Moves the output's multiplier until all cases are met. A larger one takes every result further
/// from zero, so each miss halves the range that is left.
bool fit_multiplier(Arithmetic& fast, const std::vector<Case>& cases) {
    int64_t low = int64_t{fast.output_scale.multiplier} - multiplier_range;
    int64_t high = std::min<int64_t>(low + 2 * multiplier_range, INT32_MAX);
    while (low <= high) {
        const int64_t multiplier = (low + high) / 2;
        fast.output_scale.multiplier = static_cast<uint32_t>(multiplier);
        const Stage trial(fast, fast.output_scale, fast.rounding);
        const auto miss =
            std::ranges::find_if(cases, [&](Case c) { return trial(c.sum) != c.result; });
        if (miss == cases.end()) {
            return true;
        }
        if ((trial(miss->sum) < miss->result) == (miss->sum > 0)) {
            low = multiplier + 1;
        } else {
            high = multiplier - 1;
        }
    }
    return false;
}

std::optional<Arithmetic> fast_form(const Node& node, const Reference& reference, Arithmetic fast,
                                    size_t finer) {
    const auto real = [](Scale scale) { return std::ldexp(scale.multiplier, -scale.shift); };
    const double ratio = 2 * real(reference.operands[finer]);
    const double step = std::ldexp(real(reference.output), reference.left_shift - 1);
    if (step < 1 / max_step || step > max_step) {
        return std::nullopt;
    }
    const std::vector<std::array<int, 3>> calls = close_calls(node, reference, fast);
    for (auto [small, large] : fractions_near(ratio)) {
        while (large > 0 && large <= min_multiplier) {
            small *= 2;
            large *= 2;
        }
        if (large == 0 || std::abs(ratio - static_cast<double>(small) /
                                               static_cast<double>(large)) > max_ratio_error) {
            continue;
        }
        fast.operand_scale = {static_cast<uint32_t>(finer == 0 ? small : large), 0};
        fast.second_multiplier = static_cast<uint16_t>(finer == 0 ? large : small);
        std::vector<Case> cases;
        for (const auto& [a, b, result] : calls) {
            const int64_t second = int64_t{b - fast.second_zero_point} * fast.second_multiplier;
            cases.push_back({int64_t{a - fast.input_zero_point} * fast.operand_scale.multiplier +
                                 (subtracts(node) ? -second : second),
                             result});
        }
        for (const Rounding rounding : {Rounding::Natural, Rounding::Double}) {
            fast.output_scale = quantise_scale(step / static_cast<double>(large));
            fast.rounding = rounding;
            if (fit_multiplier(fast, cases)) {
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

void add_add(Rules& all) {
    all.push_back({.operators = "ADD, SUB",
                   .kinds = {OperatorKind::Add, OperatorKind::Subtract},
                   .method = "One elementwise job. Either operand, or both, may be broadcast or "
                             "constant. An int32 result that overflows saturates.",
                   .applies = is_integer,
                   .constraints = arithmetic_constraints(),
                   .lower = lower_add,
                   .evaluator = evaluator_of,
                   .has_one_task = true,
                   .undefined = int32_overflow});
}

} // namespace carina::ethos_u
