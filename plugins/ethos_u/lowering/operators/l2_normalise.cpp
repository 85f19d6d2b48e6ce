// L2_NORMALIZATION: each value times the inverse root of its pixel's sum of squares.
#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/recipes/reduction.hpp"
#include "ethos_u/lowering/recipes/words.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

namespace carina::ethos_u {
namespace {

constexpr int max_depth = 2048; ///< Sums stay below 2^27, so they are only ever shifted left.

/// 1 / sqrt(value) is `mantissa` * 2^(pairs - 42), as in `fixed_inverse_root` of the tables.
struct InverseRoot {
    View mantissa, pairs;
};

InverseRoot inverse_root(Words& words, const View& values) {
    const View pairs = words.add(words.leading_zeros(values), words.constant(-4), 1);
    const View half = words.multiply(
        values, words.power_of_two(words.add(words.add(pairs, pairs), words.constant(-2))));
    // Newton's steps with 28 bits of fraction. The first starts from 1, and so needs no products.
    const View eight = words.constant(8);
    View root = words.multiply(
        words.subtract(words.constant(3 << 24), words.add(half, words.constant(0), 3)), eight);
    for (int step = 1; step < 5; ++step) {
        const View cube =
            words.multiply(words.times(words.times(root, root), root), words.constant(64));
        const View grown = words.times(root, words.constant(3 << 27));
        root = words.multiply(words.subtract(grown, words.times(half, cube)), eight);
    }
    return {words.times(root, words.constant(1518500250)), pairs}; // 1 / sqrt(2)
}

void lower(Builder& builder, const Node& node) {
    const Shape4 shape = pointwise_shape(node.input().shape);
    const View input = builder.read(node.input_id(), shape);
    Words words(builder);
    Arithmetic centring;
    centring.input_zero_point = zero_point_of(node.input());
    const View centred = builder.temporary(DataType::Int32, shape);
    emit_scalar(builder, TaskKind::Add, input, 0, centred, centring);
    const View sums = emit_depth_sum(builder, words.multiply(centred, centred));

    // With the pixels side by side, the many small jobs fill their lanes.
    const View flat = dense_as(sums, {1, shape.n, shape.h, shape.w});
    const auto [mantissa, pairs] =
        inverse_root(words, words.binary(TaskKind::Maximum, flat, words.constant(1)));
    // The result has 7 bits of fraction, which leaves the exponent pairs - 4. The reference kernel
    // applies it before the product if it is positive, and otherwise rounds a second time.
    const View exponent = words.add(pairs, words.constant(-4));
    const View before =
        words.power_of_two(words.binary(TaskKind::Maximum, exponent, words.constant(0)));
    constexpr int spare_bits = 5;
    const View after = words.power_of_two(words.add(
        words.binary(TaskKind::Minimum, exponent, words.constant(0)), words.constant(spare_bits)));
    const auto by_pixel = [&](const View& view) { return dense_as(view, sums.shape); };
    const View scaled = words.times(words.multiply(centred, by_pixel(before)), by_pixel(mantissa));
    words.rescale(words.multiply(scaled, by_pixel(after)), {1 << 30, 30 + spare_bits},
                  builder.write(node.output_id(), shape), {});
}

Breach check_depth(const Node& node) {
    const std::vector<int>& shape = node.input().shape;
    return !shape.empty() && shape.back() <= max_depth && shape == node.output().shape
               ? ""
               : "the input is " + shape_text(shape);
}

} // namespace

void add_l2_normalise(Rules& all) {
    all.push_back({.operators = "L2_NORMALIZATION",
                   .kinds = {OperatorKind::L2Normalise},
                   .method = "The reference kernel's Newton iteration, on 32-bit words.",
                   .constraints = {same_type({0}, {DataType::Int8}),
                                   quantised({0}),
                                   {"The last axis has at most 2048 values",
                                    "Normalise shorter vectors", check_depth}},
                   .lower = lower,
                   .since = 3});
}

} // namespace carina::ethos_u
