// SOFTMAX, by the reference kernels' own fixed-point steps: exponentials from a table, their sum
// normalised by a power of two, its reciprocal, and a product.
#include "ethos_u/lowering/numbers/interpolation.hpp"
#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/recipes/exponentials.hpp"
#include "ethos_u/lowering/recipes/words.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"
#include "ethos_u/lowering/tuning/tuning.hpp"

#include <fmt/core.h>
#include <gemmlowp/fixedpoint/fixedpoint.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace carina::ethos_u {
namespace {

/// From this size on, a second table costs less than a pass over the words, and lets the scheduler
/// drop them while the reciprocals are worked out.
constexpr int64_t large_elements = 2048;

/// From a product with 31 fraction bits, times 2^(leading zeros of the sum), to the output's steps.
int output_shift(DataType type) {
    return summand_shift + 31 - 8 * size_of(type);
}

void softmax_8(Builder& builder, const View& input, const DistanceTable& table,
               const View& output) {
    Words words(builder);
    const View maxima = emit_maximum(builder, over_depth(input));
    std::optional<View> exponentials;
    View summands;
    if (input.shape.elements() < large_elements) {
        exponentials = emit_lookup(builder, input, maxima, table);
        summands = words.multiply(*exponentials, words.constant(1), summand_shift);
    } else {
        DistanceTable shifted = table;
        std::ranges::transform(table, shifted.begin(), summand_of);
        summands = emit_lookup(builder, input, maxima, shifted);
    }
    const View sums = emit_depth_sum(builder, summands);
    const View headroom = words.power_of_two(words.leading_zeros(sums));
    View reciprocals = words.reciprocal(words.multiply(sums, headroom, 1));
    // The reference doubles this, which saturates for a sum that is a power of two and takes 1 off
    // the product. That only shows if an exponential lies on a tie; else a shorter shift will do.
    const bool doubles = std::ranges::any_of(
        table, [](int64_t entry) { return entry > (1 << 30) && entry % (1 << 14) == 0; });
    if (doubles) {
        reciprocals = words.doubled(reciprocals);
    } else if (!builder.dialect().saturates_words) {
        reciprocals = words.binary(TaskKind::Minimum, reciprocals, words.constant(1 << 30));
    }
    if (!exponentials) {
        exponentials = emit_lookup(builder, input, maxima, table);
    }
    Arithmetic last = shifting_by(output_shift(output.type));
    last.output_zero_point = bounds_of(output.type).min;
    const View products = words.multiply(*exponentials, reciprocals, doubles ? 31 : 30);
    emit_binary(builder, TaskKind::Multiply, products, headroom, output, last);
}

/// The stored result for a value that exceeds the other of its pair by `lead`.
int64_t share_of_pair(const DistanceTable& table, int lead, DataType type) {
    const int64_t own = table[255 + std::min(lead, 0)], other = table[255 - std::max(lead, 0)];
    const auto sum = static_cast<uint32_t>(summand_of(own) + summand_of(other));
    const int headroom = std::countl_zero(sum);
    const auto fraction = static_cast<int32_t>((sum << headroom) & INT32_MAX);
    const int64_t reciprocal = gemmlowp::one_over_one_plus_x_for_x_in_0_1(
                                   gemmlowp::FixedPoint<int32_t, 0>::FromRaw(fraction))
                                   .raw();
    const int64_t share = apply_scale(own * reciprocal >> 30, {1, 1}, Rounding::Natural);
    const Bounds bounds = bounds_of(type);
    return bounds.clamp(apply_scale(share, {1, output_shift(type) - headroom}, Rounding::Natural) +
                        bounds.min);
}

/// Looks up each channel's lead over the other. `shares` begins with that of `least_lead`.
void emit_pair_lookup(Builder& builder, const View& input, int least_lead,
                      const std::vector<int64_t>& shares, const View& output) {
    const bool wide = output.type == DataType::Int16;
    const uint32_t entry_step = wide ? 128 : 1;
    Arithmetic arithmetic;
    arithmetic.weights = std::make_shared<Weights>(Weights{2, 1, 1, 2, {1, -1, -1, 1}});
    const int first_entry = bounds_of(output.type).min / static_cast<int>(entry_step);
    arithmetic.channels.assign(2, {first_entry - least_lead, {entry_step, 0}});
    // An entry of a 16-bit table is a base and a slope; the slope is never reached.
    arithmetic.table = pack_integers(wide ? DataType::Int32 : output.type, shares);
    emit_window(builder, TaskKind::Convolution, {}, input, output, arithmetic);
}

/// With two classes, a result depends on their difference alone.
void softmax_of_pairs(Builder& builder, const View& input, const DistanceTable& table,
                      const View& output) {
    const auto shares = [&](int least, int count, int64_t less = 0) {
        std::vector<int64_t> values;
        for (int lead = least; lead < least + count; ++lead) {
            values.push_back(share_of_pair(table, std::max(lead, -255), output.type) - less);
        }
        return values;
    };
    const auto settled = [&](int least) {
        const std::vector<int64_t> tail = shares(least, 129);
        return std::ranges::count(tail, tail[0]) == std::ssize(tail);
    };
    if (output.type == DataType::Int16) {
        std::vector<int64_t> bases = shares(-256, 512);
        std::ranges::for_each(bases, [](int64_t& base) { base &= UINT16_MAX; });
        emit_pair_lookup(builder, input, -256, bases, output);
    } else if (settled(-256) && settled(127)) {
        emit_pair_lookup(builder, input, -128, shares(-128, 256), output);
    } else {
        const View behind = builder.temporary(output.type, output.shape);
        const View ahead = builder.temporary(output.type, output.shape);
        Arithmetic join;
        join.second_zero_point = static_cast<int>(shares(0, 1)[0]);
        emit_pair_lookup(builder, input, -255, shares(-255, 256), behind);
        emit_pair_lookup(builder, input, 0, shares(0, 256), ahead);
        emit_binary(builder, TaskKind::Add, behind, ahead, output, join);
    }
}

void softmax_16(Builder& builder, const View& input, double input_step, const View& output) {
    constexpr float output_step = 2.0F / UINT16_MAX;
    Words words(builder);

    // The first table spans [-10, 0].
    const Scale to_table =
        checked_scale(quantise_scale(input_step / (10.0 / UINT16_MAX)), UINT16_MAX);
    Arithmetic exponential;
    exponential.table = interpolating_table(reference_samples(
        10.0F / UINT16_MAX, INT16_MAX, output_step, 0, [](float x) { return std::exp(x); }));
    const View maxima = emit_maximum(builder, over_depth(input));
    const View exponentials = builder.temporary(DataType::Int16, input.shape);
    if (!builder.has_wide_zero_points()) {
        const View distances = builder.temporary(DataType::Int32, input.shape);
        const View scaled = builder.temporary(DataType::Int32, input.shape);
        emit_binary(builder, TaskKind::Subtract, input, maxima, distances, {});
        words.rescale(distances, to_table, scaled, {});
        emit_binary(builder, TaskKind::Add, scaled, words.constant(INT16_MAX), exponentials,
                    exponential);
    } else {
        exponential.output_scale = to_table;
        exponential.output_zero_point = INT16_MAX;
        emit_binary(builder, TaskKind::Subtract, input, maxima, exponentials, exponential);
    }

    // The second spans the sums' mantissas, [1, 2] in steps of 2^-16.
    const View sums = emit_depth_sum(builder, exponentials);
    const View headroom = words.power_of_two(words.leading_zeros(sums));
    Arithmetic invert;
    invert.table = interpolating_table(reference_samples(1.0F / UINT16_MAX, INT16_MIN, output_step,
                                                         0, [](float x) { return 1 / (1 + x); }));
    const View reciprocals = builder.temporary(DataType::Int16, sums.shape);
    const View mantissas = words.multiply(sums, headroom, 15);
    emit_binary(builder, TaskKind::Subtract, mantissas, words.constant(3 << 15), reciprocals,
                invert);

    const View products = builder.temporary(DataType::Int32, input.shape);
    emit_binary(builder, TaskKind::Multiply, exponentials, reciprocals, products, {});
    emit_binary(builder, TaskKind::Multiply, products, headroom, output, shifting_by(31));
}

/// Into how many heads of attention to cut it, so that each can be done with before the next.
int head_count(Builder& builder, const Tensor& tensor) {
    constexpr int most_heads = 16, least_tokens = 16;
    const Shape4 shape = shape4_of(tensor.shape);
    const int heads = shape.n * shape.h;
    const bool is_attention = heads > 1 && heads <= most_heads &&
                              std::min(shape.w, shape.c) >= least_tokens &&
                              int64_t{shape.w} * shape.c * size_of(tensor.type) >= min_head_bytes;
    return is_attention && builder.options().edition >= 3 && builder.lean() ? heads : 1;
}

void lower_rows(Builder& builder, const Node& node, const View& input, const View& output) {
    const Tensor& tensor = node.input();
    if (tensor.type == DataType::Int16) {
        softmax_16(builder, input, double{scale_of(tensor)} * node.attributes().beta, output);
        return;
    }
    const DistanceTable table = exponentials_of(scaled_distances(tensor, node.attributes().beta));
    (input.shape.c == 2 ? softmax_of_pairs : softmax_8)(builder, input, table, output);
}

void lower(Builder& builder, const Node& node) {
    const int heads = head_count(builder, node.input());
    const Shape4 natural = shape4_of(node.input().shape);
    const Shape4 shape =
        heads > 1 ? Shape4{1, heads * natural.w, 1, natural.c} : softmax_shape(node.input());
    const View output = builder.write(node.output_id(), shape);
    if (node.input().type != DataType::Int16 && shape.c == 1) {
        emit_fill(builder, bounds_of(output.type).max, output);
        return;
    }
    const View input = builder.read(node.input_id(), shape);
    const Shape4 head{1, shape.h / heads, shape.w, shape.c};
    for (int row = 0; row < shape.h; row += head.h) {
        lower_rows(builder, node, sub_view(input, {0, row, 0, 0}, head),
                   sub_view(output, {0, row, 0, 0}, head));
    }
}

Breach check_output_type(const Node& node) {
    const DataType type = node.output().type;
    return type == node.input().type || type == DataType::Int16
               ? ""
               : fmt::format("the output is {}", name_of(type));
}

} // namespace

void add_softmax(Rules& all) {
    all.push_back({.operators = "SOFTMAX",
                   .kinds = {OperatorKind::Softmax},
                   .method =
                       "Exponentials from a table, and the reference kernel's reciprocal in 32-bit "
                       "arithmetic. Two 8-bit classes need only a table of their difference.",
                   .constraints = {input_type(0, "The input", quantised_types()),
                                   {"The output has the input's type, or is int16",
                                    "Requantise in an operator of its own", check_output_type},
                                   quantised({0})},
                   .lower = lower});
}

} // namespace carina::ethos_u
