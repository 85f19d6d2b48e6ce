// REDUCE_MAX, REDUCE_MIN, ARG_MAX and ARG_MIN.
//
// The hardware finds a maximum but not its place. So each value becomes a 16-bit key that ranks it
// first by value and then by place, and the place is read out of the largest key.
#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/recipes/reduction.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

#include <fmt/core.h>

#include <numeric>

namespace carina::ethos_u {
namespace {

void lower_extreme(Builder& builder, const Node& node) {
    const auto emit = node.op.kind == OperatorKind::ReduceMax ? emit_maximum : emit_minimum;
    builder.define(node.output_id(), strided_of(emit(builder, reduction_of(builder, node))));
}

/// The type's largest value at the first place, and one less at each further one.
View countdown(Builder& builder, const Reduction& reduction, DataType type) {
    const auto count = static_cast<int>(reduction.count());
    std::vector<int64_t> values(count);
    std::iota(values.rbegin(), values.rend(), bounds_of(type).max - count + 1);
    return builder.constant(type, reduction.over_depth() ? Shape4{.c = count} : Shape4{.w = count},
                            values);
}

/// The value in the high byte, and 255 less the place in the low one.
View byte_keys(Builder& builder, const Reduction& reduction, bool smallest) {
    const Bounds bounds = bounds_of(reduction.input.type);
    const View places = countdown(builder, reduction, reduction.input.type);
    const View keys = builder.temporary(DataType::Int16, reduction.input.shape);
    Arithmetic arithmetic;
    arithmetic.input_zero_point = bounds.min;
    arithmetic.second_zero_point = bounds.min + (smallest ? 127 : 128);
    arithmetic.second_multiplier = 256;
    emit_binary(builder, smallest ? TaskKind::Subtract : TaskKind::Add, places, reduction.input,
                keys, arithmetic);
    return keys;
}

/// 32767 less the place where a value is the extreme, and -32768 elsewhere.
View place_keys(Builder& builder, const Reduction& reduction, bool smallest) {
    const View& input = reduction.input;
    const View extremes = (smallest ? emit_minimum : emit_maximum)(builder, reduction);
    const View marks = builder.temporary(DataType::Int16, input.shape);
    Arithmetic saturate;
    saturate.output_scale = {1U << 16, 0};
    saturate.output_zero_point = INT16_MAX;
    emit_binary(builder, TaskKind::Subtract, smallest ? extremes : input,
                smallest ? input : extremes, marks, saturate);
    const View keys = builder.temporary(DataType::Int16, input.shape);
    emit_binary(builder, TaskKind::Minimum, marks, countdown(builder, reduction, DataType::Int16),
                keys, {});
    return keys;
}

void lower_place(Builder& builder, const Node& node) {
    const Reduction reduction = reduction_of(builder, node);
    const bool smallest = node.op.kind == OperatorKind::ArgMin;
    const bool in_a_byte = size_of(reduction.input.type) == 1 && reduction.count() <= 256;
    const View keys = (in_a_byte ? byte_keys : place_keys)(builder, reduction, smallest);
    const View best = emit_maximum(builder, {keys, reduction.result});

    // A convolution picks the key's low byte if need be, and writes an int64 as two words.
    const int height = best.shape.n * best.shape.h, width = best.shape.w * best.shape.c;
    const int parts = in_a_byte ? 2 : 1, words = size_of(node.output().type) / 4;
    const DataType part = in_a_byte ? DataType::UInt8 : DataType::Int16;
    Weights weights{words, 1, 1, parts, std::vector<int16_t>(static_cast<size_t>(words) * parts)};
    weights.values[0] = -1;
    Arithmetic arithmetic;
    arithmetic.weights = std::make_shared<Weights>(std::move(weights));
    arithmetic.channels.resize(words);
    arithmetic.channels[0].bias = bounds_of(part).max;
    const View output = builder.write(node.output_id(), {1, height, width, 1});
    emit_window(
        builder, TaskKind::Convolution, {},
        dense_view(best.buffer, part, {1, height, width, parts}, best.offset),
        dense_view(output.buffer, DataType::Int32, {1, height, width, words}, output.offset),
        arithmetic);
}

Breach check_count(const Node& node) {
    const int64_t count = node.input().elements() / node.output().elements();
    return count <= max_pool_taps ? "" : fmt::format("{} values are compared", count);
}

} // namespace

void add_extremes(Rules& all) {
    const Constraint short_enough{"At most 65536 values are compared for each result",
                                  "Reduce in two steps", check_count};
    all.push_back({.operators = "REDUCE_MAX, REDUCE_MIN",
                   .kinds = {OperatorKind::ReduceMax, OperatorKind::ReduceMin},
                   .method = "Over any axes: a max pool, between two complements for the minimum.",
                   .constraints = {same_type({0}, quantised_types()),
                                   constant_integers(1, "The list of axes"), short_enough},
                   .lower = lower_extreme});
    all.push_back({.operators = "ARG_MAX, ARG_MIN",
                   .kinds = {OperatorKind::ArgMax, OperatorKind::ArgMin},
                   .method = "Along any axis: the maximum of 16-bit keys that hold each value's "
                             "place. The first of equal values wins.",
                   .constraints = {input_type(0, "The input", quantised_types()),
                                   output_type({DataType::Int32, DataType::Int64}),
                                   constant_integers(1, "The axis"), short_enough},
                   .lower = lower_place});
}

} // namespace carina::ethos_u
