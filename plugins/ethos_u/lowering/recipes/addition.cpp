// The hardware has an `Addition` as its slower form. Its faster form takes two 16-bit multipliers;
// for 8 bits these often give the same result for all 65536 pairs of operands. Only results near a
// tie can differ, and those are all tested. Below, "the reference" is the `Addition`.
#include "ethos_u/lowering/recipes/addition.hpp"

#include "ethos_u/lowering/numbers/scales.hpp"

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
std::vector<std::array<int, 3>> close_calls(const Addition& reference) {
    const int first = bounds_of(reference.type).min;
    const Stage exact(reference.stage, reference.stage.output_scale, reference.stage.rounding);
    std::array<int64_t, 256> seconds{};
    for (int b = 0; b < 256; ++b) {
        seconds[static_cast<size_t>(b)] = reference.term(1, first + b);
    }
    const int64_t margin = tolerance * exact.multiplier + exact.nudge;
    std::vector<std::array<int, 3>> calls;
    for (int a = first; a < first + 256; ++a) {
        const int64_t term = reference.term(0, a);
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

std::optional<Arithmetic> fast_form(const Addition& reference) {
    const size_t finer = reference.finer;
    Arithmetic fast = reference.stage;
    fast.operand_rounding = Rounding::Double; // This form rounds no operand.

    const auto real = [](Scale scale) { return std::ldexp(scale.multiplier, -scale.shift); };
    const double ratio = 2 * real(reference.operands[finer]);
    const double step = std::ldexp(real(reference.stage.output_scale), reference.left_shift() - 1);
    if (step < 1 / max_step || step > max_step) {
        return std::nullopt;
    }
    const std::vector<std::array<int, 3>> calls = close_calls(reference);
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
                                 (reference.subtracts ? -second : second),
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

} // namespace

int64_t Addition::term(size_t index, int stored) const {
    const int64_t value = stored - (index == 0 ? stage.input_zero_point : stage.second_zero_point);
    const int64_t scaled =
        apply_scale(value * (int64_t{1} << left_shift()), operands[index], stage.operand_rounding);
    return index == 1 && subtracts ? -scaled : scaled;
}

Arithmetic arithmetic_of(const Dialect& dialect, const Addition& addition, int64_t elements) {
    if (dialect.has_slow_addition && is_8_bit(addition.type) &&
        elements >= min_elements_for_search) {
        if (const std::optional<Arithmetic> fast = fast_form(addition)) {
            return *fast;
        }
    }
    Arithmetic arithmetic = addition.stage;
    const Scale scale = addition.operands[addition.finer];
    arithmetic.operand_scaling =
        addition.finer == 0 ? OperandScaling::First32 : OperandScaling::Second32;
    arithmetic.operand_scale = {scale.multiplier, scale.shift - addition.left_shift()};
    return arithmetic;
}

} // namespace carina::ethos_u
