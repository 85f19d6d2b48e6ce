// The converter may leave a SPLIT or a TRANSPOSE in float, between a DEQUANTIZE and a QUANTIZE.
// Moving the integers instead puts those two side by side, where they become a table or nothing.
#include "passes.hpp"
#include "walk.hpp"

#include <algorithm>
#include <utility>

namespace carina::passes {

void sink_dequantise(Graph& graph) {
    if (std::ranges::count(graph.operators, OperatorKind::Dequantise, &Operator::kind) == 0) {
        return;
    }
    const Uses uses(graph);
    const auto is_quantised_again = [&](TensorId id,
                                        const IdVector<OperatorId, uint8_t>& leads_back) {
        return uses.at_edge[id] == 0 &&
               std::ranges::all_of(uses.readers[id],
                                   [&](OperatorId reader) { return leads_back[reader] != 0; });
    };
    IdVector<OperatorId, uint8_t> leads_back(graph.operators.size());
    for (size_t i = graph.operators.size(); i-- > 0;) {
        const auto id = static_cast<OperatorId>(i);
        const Operator& op = graph.operators[id];
        const bool is_function = op.kind >= OperatorKind::Abs && op.kind <= OperatorKind::Tanh;
        const bool passes_on = (is_function || moved_input(graph, op)) &&
                               std::ranges::all_of(op.outputs, [&](TensorId output) {
                                   return is_quantised_again(output, leads_back);
                               });
        leads_back[id] = op.kind == OperatorKind::Quantise || passes_on ? 1 : 0;
    }

    IdVector<TensorId, std::optional<TensorId>> integers(graph.tensors.size());
    IdVector<OperatorId, Operator> result;
    for (const OperatorId id : graph.operators.ids()) {
        Operator op = graph.operators[id];
        if (op.kind == OperatorKind::Dequantise && is_plain(graph.tensors[op.inputs[0]]) &&
            graph.tensors[op.inputs[0]].type <= DataType::Int16) {
            integers[op.outputs[0]] = op.inputs[0];
        }
        const std::optional<size_t> data =
            leads_back[id] != 0 ? moved_input(graph, op) : std::nullopt;
        const std::optional<TensorId> source = data ? integers[op.inputs[*data]] : std::nullopt;
        if (!data || !source) {
            result.push_back(std::move(op));
            continue;
        }
        const std::vector<TensorId> reals = op.outputs;
        op.inputs[*data] = *source;
        for (TensorId& output : op.outputs) {
            const TensorId moved = add_like(graph, *source, graph.tensors[output].shape);
            integers[std::exchange(output, moved)] = moved;
        }
        result.push_back(op);
        for (size_t i = 0; i < reals.size(); ++i) {
            result.push_back({.kind = OperatorKind::Dequantise,
                              .type = "DEQUANTIZE",
                              .inputs = {op.outputs[i]},
                              .outputs = {reals[i]}});
        }
    }
    if (result.size() > graph.operators.size()) {
        graph.operators = std::move(result);
        remove_dead_operators(graph);
    }
}

} // namespace carina::passes
