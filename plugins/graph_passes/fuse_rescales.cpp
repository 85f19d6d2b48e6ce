// TOSA adds two int8 tensors in four operators: a RESCALE widens each to int32, ADD adds, and a
// third RESCALE narrows the sum. This pass moves the first two into the ADD's `operands` and the
// third into its `result`, so that no int32 tensor is left. The operator still computes every step,
// so no bit changes; how much of it one job can do is for lowering to say.
#include "edits.hpp"
#include "integers/integers.hpp"
#include "passes.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace carina::passes {
namespace {

using Kind = OperatorKind;
using namespace integers;

bool is_wide(const Graph& graph, TensorId id) {
    return size_of(graph.tensors[id].type) > 2;
}

bool only_moves(const Operator& op) {
    return op.kind == Kind::Reshape || op.kind == Kind::Transpose || op.kind == Kind::Reverse ||
           op.kind == Kind::Slice || op.kind == Kind::StridedSlice;
}

bool widens(const Graph& graph, const Operator& op) {
    return op.kind == Kind::Rescale && !is_wide(graph, op.inputs[0]) &&
           graph.tensors[op.outputs[0]].type == DataType::Int32 &&
           !is_per_channel(op.integer.result) && !has_clamp(op.integer);
}

/// A new tensor with the type and name of one, and the shape of another.
TensorId add_between(Graph& graph, TensorId typed, TensorId shaped) {
    return add_like(graph, typed, graph.tensors[shaped].shape);
}

/// Moves elements while they are narrow, and widens them afterwards, next to their user.
void sink_widenings(Graph& graph) {
    IdVector<OperatorId, Operator> result;
    std::vector<std::optional<OperatorId>> widener(graph.tensors.size());
    for (Operator& op : graph.operators) {
        if (const auto earlier = only_moves(op) || op.kind == Kind::Tile
                                     ? widener[index_of(op.inputs[0])]
                                     : std::nullopt) {
            Operator widening = result[*earlier];
            widening.outputs = op.outputs;
            op.inputs[0] = widening.inputs[0];
            op.outputs[0] = widening.inputs[0] = add_between(graph, op.inputs[0], op.outputs[0]);
            result.add(std::exchange(op, std::move(widening)));
        }
        const OperatorId id = result.add(std::move(op));
        if (widens(graph, result[id])) {
            widener[index_of(result[id].outputs[0])] = id;
        }
    }
    graph.operators = std::move(result);
    remove_dead_operators(graph);
}

/// Narrows elements next to their maker, and moves them afterwards.
void hoist_narrowings(Graph& graph) {
    const Uses uses(graph);
    for (size_t i = graph.operators.size(); i-- > 0;) {
        Operator& rescale = graph.operators[static_cast<OperatorId>(i)];
        const TensorId moved = rescale.kind == Kind::Rescale ? rescale.inputs[0] : no_tensor;
        if (moved == no_tensor || !is_wide(graph, moved) || !uses.writer[moved] ||
            !uses.only_reader(moved)) {
            continue;
        }
        Operator& move = graph.operators[*uses.writer[moved]];
        if (!only_moves(move)) {
            continue;
        }
        const Shape& before = graph.tensors[move.inputs[0]].shape;
        const bool keeps_channels =
            move.kind == Kind::Reshape && !before.empty() &&
            std::cmp_equal(before.back(), rescale.integer.result.multipliers.size());
        if (!is_per_channel(rescale.integer.result) || keeps_channels) {
            rescale.inputs[0] = move.inputs[0];
            move.outputs = rescale.outputs;
            move.inputs[0] = rescale.outputs[0] =
                add_between(graph, move.outputs[0], move.inputs[0]);
            std::swap(move, rescale);
        }
    }
}

bool has_weights(Kind kind) {
    return kind >= Kind::IntegerConvolution && kind <= Kind::IntegerTransposedConvolution;
}

/// Whether `rescale` can become the result of `maker`. Only a layer with weights scales each
/// channel apart, or into a wide type.
bool takes_result(const Graph& graph, const Operator& maker, const Operator& rescale) {
    const IntegerRescale& result = rescale.integer.result;
    if (maker.kind == Kind::Rescale || maker.kind == Kind::Select || maker.kind == Kind::Scatter ||
        !is_wide(graph, maker.outputs[0]) || !is_identity(maker.integer.result) ||
        has_clamp(maker.integer) || result.zero_in != 0) {
        return false;
    }
    return is_wide(graph, rescale.outputs[0])
               ? has_weights(maker.kind) && result.zero_out == 0 && !has_clamp(rescale.integer)
               : has_weights(maker.kind) || !is_per_channel(result);
}

/// Replaces a RESCALE or a CLAMP by the operator before it, which then does both.
void join_to_maker(Graph& graph, const Uses& uses, Operator& rescale, Operator maker) {
    const TensorId between = rescale.inputs[0];
    const IntegerSettings& own = rescale.integer;
    const DataType type = graph.tensors[between].type;
    if (widens(graph, maker) && !is_scaled(maker.integer.result)) {
        rescale.inputs[0] = maker.inputs[0];
        rescale.integer.result.zero_in +=
            maker.integer.result.zero_in - maker.integer.result.zero_out;
        return;
    }
    // No tensor can hold an int48, so its maker runs again for each reader.
    if (!is_integer_kind(maker.kind) || (!uses.only_reader(between) && type != DataType::Int64)) {
        return;
    }
    if (takes_result(graph, maker, rescale)) {
        maker.integer.result = own.result;
    } else if (!is_identity(own.result) || is_wide(graph, between) ||
               graph.tensors[rescale.outputs[0]].type != type || maker.kind == Kind::Scatter) {
        return;
    }
    maker.integer.clamp_min = std::clamp(maker.integer.clamp_min, own.clamp_min, own.clamp_max);
    maker.integer.clamp_max = std::clamp(maker.integer.clamp_max, own.clamp_min, own.clamp_max);
    maker.outputs = rescale.outputs;
    rescale = std::move(maker);
}

bool takes_operands(Kind kind) {
    return (kind >= Kind::IntegerSum && kind <= Kind::IntegerMaximum) ||
           (kind >= Kind::Equal && kind <= Kind::GreaterEqual) || kind == Kind::IntegerAbs;
}

/// A sum of sums is one sum over the axes of both.
void join_sums(Graph& graph, Operator& outer, const Operator& inner) {
    const auto first = constant_input(graph, inner, 1), second = constant_input(graph, outer, 1);
    if (first && second && is_identity(inner.integer.result) && !has_clamp(inner.integer) &&
        is_wide(graph, inner.outputs[0])) {
        std::set<int64_t> axes(first->begin(), first->end());
        axes.insert(second->begin(), second->end());
        outer.inputs = {inner.inputs[0], add_integers(graph, {axes.begin(), axes.end()})};
        outer.integer.operands = inner.integer.operands;
    }
}

/// TOSA gives the resize of an int16 an int48, though with most factors 32 bits hold it.
void narrow_resizes(Graph& graph) {
    for (const Operator& op : graph.operators) {
        const auto& [rows, columns] = op.integer.sampling;
        if (op.kind == Kind::IntegerResize && int64_t{rows.unit} * columns.unit <= 65536 &&
            graph.tensors[op.outputs[0]].type == DataType::Int64 &&
            std::ranges::count(graph.outputs, op.outputs[0]) == 0) {
            graph.tensors[op.outputs[0]].type = DataType::Int32;
        }
    }
}

void join_neighbours(Graph& graph) {
    const Uses uses(graph);
    for (Operator& op : graph.operators) {
        if (op.kind == Kind::Rescale && uses.writer[op.inputs[0]]) {
            join_to_maker(graph, uses, op, graph.operators[*uses.writer[op.inputs[0]]]);
            continue;
        }
        const size_t count = !takes_operands(op.kind)      ? 0
                             : op.kind == Kind::IntegerSum ? 1
                                                           : operand_count(op.kind);
        for (size_t i = 0; i < count; ++i) {
            const TensorId input = op.inputs[i];
            if (!uses.writer[input] || !is_identity(op.integer.operands[i])) {
                continue;
            }
            const Operator& maker = graph.operators[*uses.writer[input]];
            if (widens(graph, maker)) {
                op.inputs[i] = maker.inputs[0];
                op.integer.operands[i] = maker.integer.result;
            } else if (op.kind == Kind::IntegerSum && maker.kind == op.kind &&
                       uses.only_reader(input)) {
                join_sums(graph, op, maker);
            }
        }
    }
    remove_dead_operators(graph);
}

} // namespace

void fuse_rescales(Graph& graph) {
    narrow_resizes(graph);
    sink_widenings(graph);
    hoist_narrowings(graph);
    join_neighbours(graph);
}

} // namespace carina::passes
