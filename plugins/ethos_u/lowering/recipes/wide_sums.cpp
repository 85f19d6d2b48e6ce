#include "ethos_u/lowering/recipes/wide_sums.hpp"

#include "ethos_u/lowering/recipes/words.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

#include <fmt/core.h>

namespace carina::ethos_u {
namespace {

constexpr int half_bits = 16, max_depth = 8192, widest_split = 30;

} // namespace

// A product is 2^16 times itself rounded to that, plus its low half taken as signed.
void sum_products(Builder& builder, const View& a, const View& b, const WideSums& sums) {
    const View highs = builder.temporary(DataType::Int16, a.shape);
    emit_binary(builder, TaskKind::Multiply, a, b, highs, shifting_by(half_bits));
    emit_window(builder, TaskKind::ReduceSum, {}, highs, sums.high, {});

    const View products = Words(builder).multiply(a, b);
    const auto [n, h, w, depth] = products.shape;
    Weights lower_halves{1, 1, 1, 2 * depth};
    for (int i = 0; i < depth; ++i) {
        lower_halves.values.insert(lower_halves.values.end(), {1, 0});
    }
    Arithmetic arithmetic;
    arithmetic.weights = std::make_shared<Weights>(std::move(lower_halves));
    arithmetic.channels.resize(1);
    emit_window(builder, TaskKind::Convolution, {},
                dense_view(products.buffer, DataType::Int16, {n, h, w, 2 * depth}), sums.low,
                arithmetic);
}

// The sum is split anew, as 2^k * q + r with k as near the shift as r allows. Its product with the
// multiplier m is then 2^k * (q * m + r * m / 2^k), of which both terms fit a word.
void rescale_wide(Builder& builder, WideSums sums, int depth, Scale scale, View output) {
    if (depth > max_depth) {
        refuse_size(
            fmt::format("{} products of int16 are summed, and the limit is {}", depth, max_depth));
    }
    if (scale.shift < half_bits) {
        refuse_scale("that of a product of int16 must be below one half");
    }
    const Shape4 shape{1, output.shape.n, output.shape.h, output.shape.w};
    const View high = dense_as(sums.high, shape), low = dense_as(sums.low, shape);
    output = dense_as(output, shape);
    const int k = std::min(scale.shift, widest_split), unit = 1 << (k - half_bits);
    Words words(builder);
    // One unit less keeps r above 0 where k is 30, so that truncating it rounds down.
    const View q = words.add(high, words.constant(-unit), k - half_bits);
    const View rest = words.subtract(high, words.multiply(q, words.constant(unit)));
    const View r = words.add(words.multiply(rest, words.constant(1 << half_bits)), low);
    const View multiplier = words.constant(scale.multiplier);
    Arithmetic fraction = shifting_by(k);
    fraction.rounding = k == scale.shift ? Rounding::Natural : Rounding::Truncate;
    const View part = builder.temporary(DataType::Int32, shape);
    emit_binary(builder, TaskKind::Multiply, r, multiplier, part, fraction);
    // Beyond an int16, q saturates the result anyway.
    const View whole =
        words.multiply(k == widest_split ? q : words.clamp(q, INT16_MIN, INT16_MAX), multiplier);
    emit_binary(builder, TaskKind::Add, whole, part, output, shifting_by(scale.shift - k));
}

} // namespace carina::ethos_u
