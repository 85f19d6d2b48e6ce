// MEAN and SUM. One pool, or one sum over the depth, scales as the reference kernel does and needs
// no weights. Longer sums go through 32-bit partial sums.
#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/recipes/reduction.hpp"
#include "ethos_u/lowering/recipes/rescales.hpp"
#include "ethos_u/lowering/recipes/words.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace carina::ethos_u {
namespace {

/// The reference kernel divides the multiplier, not the sum.
Scale mean_scale(Scale scale, int64_t count) {
    const int bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(count))) - 1;
    const int shift = std::min(bits, 62 - scale.shift);
    return {static_cast<uint32_t>((int64_t{scale.multiplier} << shift) / count),
            scale.shift + shift};
}

/// Sums runs of `length` values along the reduced axis into the columns of `sums`.
void sum_runs(Builder& builder, const Reduction& reduction, int first, int length, int zero_point,
              const View& sums) {
    View runs = reduction.input;
    const int64_t step = reduction.over_depth() ? size_of(runs.type) : runs.stride_x;
    runs.offset += first * step;
    runs.stride_n = runs.shape.h > 1 || !reduction.over_depth() ? runs.stride_y : runs.stride_x;
    runs.stride_y = length * step;
    // Each run becomes a row of the task, and each row of `sums` one of its batches.
    const View rows = dense_view(sums.buffer, sums.type, {1, sums.shape.w, 1, sums.shape.c});
    View to = rows;
    to.shape.n = sums.shape.h;
    to.offset = sums.offset;
    to.stride_n = sums.stride_y;
    Arithmetic arithmetic;
    arithmetic.input_zero_point = zero_point;
    if (reduction.over_depth()) {
        runs.shape = {to.shape.n, to.shape.h, 1, length};
        emit_window(builder, TaskKind::ReduceSum, {}, runs, to, arithmetic);
        return;
    }
    const int depth = sums.shape.c;
    runs.shape = {to.shape.n, to.shape.h, length, depth};
    arithmetic.weights = std::make_shared<Weights>(
        Weights{depth, 1, length, 1, std::vector<int16_t>(static_cast<size_t>(depth) * length, 1)});
    arithmetic.channels.resize(depth);
    emit_window(builder, TaskKind::Depthwise, {.width = length}, runs, to, arithmetic);
}

/// Words to be added along the width, for a reduction that is too long for one task.
View partial_sums(Builder& builder, Reduction reduction, int zero_point) {
    const auto count = static_cast<int>(reduction.count());
    const int depth = reduction.result.c;
    const auto outer = static_cast<int>(reduction.result.elements() / depth);
    if (reduction.over_depth()) {
        reduction =
            over_depth(view_or_copy(builder, strided_of(reduction.input), {1, outer, 1, count}));
    }
    const int length = reduction.over_depth() ? 4096 : 256, whole = count / length;
    const View sums =
        builder.temporary(DataType::Int32, {1, outer, divide_up(count, length), depth});
    sum_runs(builder, reduction, 0, length, zero_point,
             sub_view(sums, {0, 0, 0, 0}, {1, outer, whole, depth}));
    if (count % length != 0) {
        sum_runs(builder, reduction, whole * length, count % length, zero_point,
                 sub_view(sums, {0, 0, whole, 0}, {1, outer, 1, depth}));
    }
    return sums;
}

/// Adds the back half of the columns to the front half, until one is left.
View add_columns(Words& words, View columns) {
    std::vector<View> left_over;
    while (columns.shape.w > 1) {
        Shape4 part = columns.shape;
        if (part.w % 2 != 0) {
            left_over.push_back(sub_view(columns, {0, 0, part.w - 1, 0}, {1, part.h, 1, part.c}));
        }
        part.w /= 2;
        columns = words.add(sub_view(columns, {0, 0, 0, 0}, part),
                            sub_view(columns, {0, 0, part.w, 0}, part));
    }
    for (const View& column : left_over) {
        columns = words.add(columns, column);
    }
    return columns;
}

void lower_quantised(Builder& builder, const Node& node) {
    const Reduction reduction = reduction_of(builder, node);
    Arithmetic arithmetic = arithmetic_between(node.input(), node.output());
    Scale scale = quantise_scale(double{scale_of(node.input())} / scale_of(node.output()));
    if (node.op.kind == OperatorKind::Mean) {
        scale = mean_scale(scale, reduction.count());
    }
    const int64_t reach = reduction.count() * magnitude_of(node.input());
    if (reduction.count() <= max_pool_taps) {
        arithmetic.wraps = may_wrap(scale, reach);
        arithmetic.output_scale = scale;
        const View output = builder.write(node.output_id(), reduction.result);
        if (!emit_global_sum(builder, reduction.input, output, arithmetic)) {
            emit_window(builder,
                        reduction.over_depth() ? TaskKind::ReduceSum : TaskKind::AveragePool,
                        reduction.window(), reduction.input, output, arithmetic);
        }
        return;
    }
    Words words(builder);
    const View sums =
        add_columns(words, partial_sums(builder, reduction, arithmetic.input_zero_point));
    words.rescale(sums, checked_scale(scale, reach), builder.write(node.output_id(), sums.shape),
                  arithmetic);
}

View sum_words(Builder& builder, const Reduction& reduction) {
    Words words(builder);

    const auto count = static_cast<int>(reduction.count());
    View sums;
    if (!reduction.over_depth()) {
        sums = add_columns(words, view_or_copy(builder, strided_of(reduction.input),
                                               {1, reduction.result.h, count, reduction.result.c}));
    } else if (count > max_pool_taps) {
        sums = add_columns(words, partial_sums(builder, reduction, 0));
    } else {
        sums = emit_depth_sum(builder, reduction.input);
    }
    return sums;
}

void lower_words(Builder& builder, const Node& node) {
    builder.define(node.output_id(), strided_of(sum_words(builder, reduction_of(builder, node))));
}

void lower_integers(Builder& builder, const Node& node) {
    Reduction reduction = reduction_of(builder, node);
    const IntegerRescale& operand = node.op.integer.operands[0];
    const DataType type = node.input().type;
    // A pool with a window keeps its input's type.
    if (takes_zero_point(type, operand) && !integers::is_scaled(operand) &&
        reduction.count() <= max_pool_taps &&
        (reduction.over_depth() || type == node.output().type)) {
        Arithmetic arithmetic = output_stage(node.op.integer);
        arithmetic.input_zero_point = operand.zero_in;
        emit_window(builder, reduction.over_depth() ? TaskKind::ReduceSum : TaskKind::AveragePool,
                    reduction.window(), reduction.input,
                    builder.write(node.output_id(), reduction.result), arithmetic);
        return;
    }
    reduction.input = rescaled(builder, reduction.input, operand);
    finish(builder, node, sum_words(builder, reduction));
}

/// So many values, each less its zero point, add up within 32 bits.
Breach check_count(const Node& node) {
    const int64_t count = node.input().elements() / node.output().elements();
    const int64_t most = node.input().type == DataType::Int16 ? int64_t{1} << 16 : int64_t{1} << 23;
    return count <= most ? "" : fmt::format("{} values are summed", count);
}

} // namespace

void add_sums(Rules& all) {
    all.push_back({.operators = "SUM (int32)",
                   .kinds = {OperatorKind::Sum},
                   .method = "A sum over the depth, or a tree of additions.",
                   .applies = [](const Node& node) { return node.input().type == DataType::Int32; },
                   .constraints = {same_type({0}, {DataType::Int32}),
                                   constant_integers(1, "The list of axes")},
                   .lower = lower_words,
                   .undefined = int32_overflow});
    all.push_back(
        {.operators = "MEAN, SUM",
         .kinds = {OperatorKind::Mean, OperatorKind::Sum},
         .method = "Over any axes: one average pool or one sum over the depth, with no weights.",
         .constraints = {same_type({0}, quantised_types()),
                         quantised({0}),
                         constant_integers(1, "The list of axes"),
                         {"At most 2^23 values are summed for each result (int16: 2^16)",
                          "Reduce one axis at a time", check_count}},
         .lower = lower_quantised});
    all.push_back(
        {.operators = "TOSA: REDUCE_SUM",
         .kinds = {OperatorKind::IntegerSum},
         .method = "Sums that follow one another are one. With the RESCALEs on both sides it is "
                   "one pool or one sum over the depth, and otherwise as SUM of int32.",
         .constraints = integer_constraints({0}, integer_types()),
         .lower = lower_integers});
    all.back().constraints.push_back(constant_integers(1, "The list of axes"));
}

} // namespace carina::ethos_u
