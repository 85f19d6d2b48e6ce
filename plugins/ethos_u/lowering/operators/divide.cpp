// The reference multiplies by a fixed-point reciprocal of the divisor.
#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

#include <gemmlowp/fixedpoint/fixedpoint.h>

#include <bit>

namespace carina::ethos_u {
namespace {

/// For a divisor above 0.
int64_t scaled_quotient(int dividend, int divisor, Scale scale) {
    const int zeros = std::countl_zero(static_cast<uint32_t>(divisor));
    const auto fraction =
        static_cast<int32_t>((static_cast<uint32_t>(divisor) << zeros) - (1U << 31));
    const int32_t reciprocal = gemmlowp::one_over_one_plus_x_for_x_in_0_1(
                                   gemmlowp::FixedPoint<int32_t, 0>::FromRaw(fraction))
                                   .raw();
    const int headroom =
        std::countl_zero(static_cast<uint32_t>(dividend < 0 ? ~dividend : dividend)) - 1;
    const int64_t quotient =
        apply_scale(dividend * (int64_t{1} << headroom), {static_cast<uint32_t>(reciprocal), 31});
    return apply_scale(quotient, {scale.multiplier, scale.shift + 31 - zeros + headroom});
}

Scale quotient_scale(const Node& node) {
    return quantise_scale(scale_of(node.input(0)) /
                          (double{scale_of(node.input(1))} * scale_of(node.output())));
}

Evaluator evaluator_of(const Node& node) {
    const Scale scale = quotient_scale(node);
    const Bounds bounds = activation_bounds(node.attributes().activation, node.output());
    return [=](double a, double b) {
        const int dividend = static_cast<int>(a) - zero_point_of(node.input(0));
        const int divisor = static_cast<int>(b) - zero_point_of(node.input(1));
        if (divisor == 0) {
            return dividend < 0 ? bounds.min : bounds.max;
        }
        return bounds.clamp(
            scaled_quotient(divisor < 0 ? -dividend : dividend, std::abs(divisor), scale) +
            zero_point_of(node.output()));
    };
}

/// The longest shift is that for a dividend of -1, whose headroom is 31 bits.
Breach check_shift(const Node& node) {
    const std::optional<double> stored = uniform_value(node.input(1));
    const int zero_point = zero_point_of(node.input(1));
    const auto divisor = static_cast<uint32_t>(std::abs(stored.value_or(zero_point) - zero_point));
    if (divisor == 0) {
        return "the divisor can be 0";
    }
    return quotient_scale(node).shift > std::countl_zero(divisor)
               ? "the reference kernel can shift by 32 bits or more"
               : "";
}

} // namespace

void add_divide(Rules& all) {
    all.push_back(
        {.operators = "DIV",
         .kinds = {OperatorKind::Divide},
         .method = "A table, so one operand is a constant with equal elements, or both "
                   "are functions of one tensor. Division by zero saturates. Where one step of the "
                   "dividend is less than one of the result, the reference may shift by 32 bits or "
                   "more, which is undefined; the table then holds the rounded quotient.",
         .applies = is_integer,
         .constraints = {same_type({0, 1}, {DataType::Int8, DataType::UInt8}), quantised({0, 1}),
                         clamping_activation()},
         .evaluator = evaluator_of,
         .undefined = check_shift});
}

} // namespace carina::ethos_u
