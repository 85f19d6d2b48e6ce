// LOG_SOFTMAX: each value's distance from the maximum, less the logarithm of the sum of the
// exponentials. The logarithm takes the reference kernel's fixed-point steps, to round as it does.
#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/recipes/exponentials.hpp"
#include "ethos_u/lowering/recipes/words.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

#include <algorithm>
#include <cmath>

namespace carina::ethos_u {
namespace {

View fraction(Words& words, double real) {
    return words.constant(std::llround(std::ldexp(real, 31)));
}

/// A sum as mantissa * 2^exponent, the mantissa in [1/2, 1) scaled by 1 or the root of 2 so that it
/// is above the root of 1/2. The exponent, with 25 fraction bits, is that of mantissa / 2^-1/4.
std::pair<View, View> split_sum(Words& words, const View& sums) {
    const View root_half = fraction(words, std::sqrt(0.5));
    const View zeros = words.leading_zeros(sums);
    const View zeros_if_smaller = words.leading_zeros(words.times(sums, root_half));
    const View plain = words.multiply(sums, words.power_of_two(zeros), 1);
    const View lowered = words.times(plain, root_half);
    const View rise = words.subtract(words.doubled(lowered), plain);
    const View rises = words.subtract(zeros_if_smaller, zeros);
    const View mantissa = words.add(words.multiply(rise, rises), plain);
    const View halves = words.add(zeros, zeros_if_smaller);
    const View fall = words.multiply(halves, words.constant(1 << 24));
    return {mantissa, words.subtract(words.constant(51 << 23), fall)};
}

/// Of a sum with 19 fraction bits; the result has 25.
View logarithm(Builder& builder, const View& sums) {
    Words words(builder);
    const double root = std::sqrt(std::sqrt(2.0));
    const auto by = [&](const View& a, double real) {
        return words.times(a, fraction(words, real));
    };
    const auto [r, exponent] = split_sum(words, sums);
    const View centre = fraction(words, 1 / root);
    const View p = words.add(r, centre, 1);
    const View offset = words.subtract(r, centre);
    const View q = words.add(offset, offset);
    const View square = words.times(q, q);

    const View cubic = by(words.times(q, square), 11.0 / 240 * root);
    const View numerator = words.add(words.times(q, r), cubic);
    const View linear = words.add(q, fraction(words, 2 / root - root));
    const View main_term = words.times(p, words.add(linear, by(square, root / 20)));
    const View excess = words.add(main_term, by(q, root / 4));
    const View half = words.reciprocal(words.add(excess, words.constant(INT32_MAX), 1));
    const View reciprocal = words.doubled(half);

    // Doubling and halving put the rounding of a division by 64 where ties go away from zero.
    const View narrowed = builder.temporary(DataType::Int32, sums.shape);
    words.rescale(words.add(numerator, numerator), {1U << 30, 37}, narrowed, {});
    const View rest = words.times(narrowed, reciprocal);
    return words.add(by(exponent, std::log(2.0)), rest);
}

void lower(Builder& builder, const Node& node) {
    Words words(builder);
    const Shape4 shape = softmax_shape(node.input());
    const View input = builder.read(node.input_id(), shape);
    const View output = builder.write(node.output_id(), shape);
    DistanceTable distances = scaled_distances(node.input(), 1);
    DistanceTable summands = exponentials_of(distances);
    std::ranges::transform(summands, summands.begin(), summand_of);
    for (int64_t& distance : distances) { // The result is negative, and its ties round down.
        distance = std::max<int64_t>(distance - 1, INT32_MIN);
    }
    const View maxima = emit_maximum(builder, over_depth(input));
    const View half_log =
        logarithm(builder, emit_depth_sum(builder, emit_lookup(builder, input, maxima, summands)));
    const View logs = words.add(half_log, half_log);
    Arithmetic last = shifting_by(22);
    last.output_zero_point = bounds_of(output.type).max;
    emit_binary(builder, TaskKind::Subtract, emit_lookup(builder, input, maxima, distances), logs,
                output, last);
}

} // namespace

void add_log_softmax(Rules& all) {
    all.push_back(
        {.operators = "LOG_SOFTMAX",
         .kinds = {OperatorKind::LogSoftmax},
         .method = "Exponentials from a table, and the reference kernel's logarithm in "
                   "32-bit arithmetic.",
         .constraints = {same_type({0}, {DataType::Int8, DataType::UInt8}), quantised({0})},
         .lower = lower});
}

} // namespace carina::ethos_u
