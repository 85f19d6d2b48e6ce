// The reference works in 16-bit fixed point: x at a finer scale, times a gate that runs from 0 at
// x = -3 to 1 at x = 3.
#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

namespace carina::ethos_u {
namespace {

constexpr Bounds int16_range{INT16_MIN, INT16_MAX};

/// A factor as a 15-bit fraction and a power of two.
struct Factor {
    int64_t fraction = 0;
    int exponent = 0;

    explicit Factor(float real) {
        const Scale scale = quantise_scale(real);
        fraction = narrowed_scale({scale.multiplier, 31}).multiplier;
        exponent = 31 - scale.shift;
    }

    [[nodiscard]] int64_t fraction_of(int64_t value) const {
        return (value * fraction + (1 << 14)) >> 15;
    }
    /// From 16 bits on, the reference's 16-bit mask overflows, and its rounding gives 1 or -1.
    [[nodiscard]] int64_t shifted_down(int64_t value) const {
        if (exponent <= -16) {
            return value < 0 ? -1 : 1;
        }
        return exponent >= 0 ? value : apply_scale(value, dividing_scale(int64_t{1} << -exponent));
    }
};

Evaluator evaluator_of(const Node& node) {
    const float fine_scale = scale_of(node.input()) / 128;
    const Factor to_output(fine_scale / scale_of(node.output()));
    const Factor to_gate(fine_scale / (3.0F / 32768));
    if (to_output.exponent > 0) {
        refuse_scale("the input's scale is 128 times the output's, which the reference refuses");
    }
    return [=](double stored, double) {
        const int64_t fine = (static_cast<int64_t>(stored) - zero_point_of(node.input())) * 128;
        int64_t gate = to_gate.shifted_down(to_gate.fraction_of(fine));
        if (to_gate.exponent > 0) {
            const int raised = int16_range.clamp(fine * (int64_t{1} << (to_gate.exponent - 1)));
            gate = int16_range.clamp(2 * to_gate.fraction_of(raised));
        }
        const int64_t product = (gate + 32768) / 2 * to_output.fraction_of(fine) / 32768;
        return bounds_of(node.output().type)
            .clamp(to_output.shifted_down(product) + zero_point_of(node.output()));
    };
}

} // namespace

void add_hard_swish(Rules& all) {
    all.push_back(
        {.operators = "HARD_SWISH",
         .kinds = {OperatorKind::HardSwish},
         .method = "A table.",
         .applies = is_integer,
         .constraints = {same_type({0}, {DataType::Int8, DataType::UInt8}), quantised({0})},
         .evaluator = evaluator_of});
}

} // namespace carina::ethos_u
