// Minima, maxima and the places of maxima: each is one pool. A pool reduces columns and not
// channels, so a reduction over the depth turns its input first.
#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/recipes/reduction.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"
#include "ethos_u85/lowering/lowering.hpp"

namespace carina::ethos_u85 {
namespace {

using Kind = OperatorKind;

constexpr int max_places = 32768, place_shift = 16;

Reduction over_columns(Builder& builder, const Node& node) {
    Reduction reduction = reduction_of(builder, node);
    View& input = reduction.input;
    input.type = input.type == DataType::Bool ? DataType::Int8 : input.type;
    if (!reduction.over_depth()) {
        return reduction;
    }
    const auto [n, h, w, c] = input.shape;
    const int pixels = w == 1 ? h : w, rows = n * h * w / pixels;
    Strided turned = strided_of(view_or_copy(builder, strided_of(input), {1, rows, pixels, c}));
    std::swap(turned.axes[2], turned.axes[3]);
    return {view_or_copy(builder, turned, {1, rows, c, pixels}), {1, rows, 1, pixels}};
}

void lower_extreme(Builder& builder, const Node& node) {
    const Reduction reduction = over_columns(builder, node);
    const bool largest = node.op.kind == Kind::ReduceMax || node.op.kind == Kind::ReduceAny;
    const View result = builder.temporary(reduction.input.type, reduction.result);
    emit_window(builder, TaskKind::MaxPool, reduction.window(), reduction.input, result,
                varied({}, {.opcode = largest ? code::Pool::Max : code::Pool::Min}));
    builder.define(node.output_id(), strided_of(result));
}

void lower_place(Builder& builder, const Node& node) {
    Reduction reduction = over_columns(builder, node);
    if (std::max(reduction.result.h, reduction.result.c) > max_extent) {
        refuse_size("it has more than 65536 results along an axis");
    }
    if (node.op.kind == Kind::ArgMin) {
        reduction.input = emit_complement(builder, reduction.input);
    }
    Arithmetic arithmetic;
    arithmetic.output_scale = {1, place_shift};
    arithmetic.wide_accumulator = node.output().type == DataType::Int64;
    builder.emit(
        TaskKind::Other, reduction.window(), {reduction.input},
        builder.write(node.output_id(), reduction.result),
        varied(arithmetic, {.opcode = code::Pool::ArgMaxX, .rounding = code::Rounding::Down}));
}

} // namespace

void amend_extremes(Rules& all) {
    Rule& values = *first_for(all, Kind::ReduceMax);
    values.operators = "REDUCE_MAX, REDUCE_MIN, REDUCE_ANY, REDUCE_ALL";
    values.kinds.insert(values.kinds.end(), {Kind::ReduceAny, Kind::ReduceAll});
    values.method = "Over any axes: one pool, after a transposition if it is over the channels.";
    values.constraints[0] = same_type(
        {0}, {DataType::Int8, DataType::UInt8, DataType::Int16, DataType::Int32, DataType::Bool});
    values.lower = lower_extreme;

    Rule& places = *first_for(all, Kind::ArgMax);
    places.method = "Along any axis: one pool, after a transposition if it is along the channels. "
                    "The first of equal values wins.";
    places.constraints.back().rule = "At most 32768 values are compared for each result";
    places.constraints.back().check = [](const Node& node) -> Breach {
        const int64_t count = node.input().elements() / node.output().elements();
        return count <= max_places ? "" : std::to_string(count) + " values are compared";
    };
    places.lower = lower_place;
}

} // namespace carina::ethos_u85
