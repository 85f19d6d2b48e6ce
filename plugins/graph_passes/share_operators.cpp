// Exporters repeat work: a layer norm takes the mean and subtracts it twice. Of the operators with
// the same kind, settings and inputs, only the first is kept. Equal constants count as one input.
#include "edits.hpp"
#include "passes.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace carina::passes {
namespace {

bool are_alike(const Tensor& a, const Tensor& b) {
    return a.type == b.type && a.shape == b.shape && a.quantisation == b.quantisation;
}

/// For each tensor, the first constant that equals it, or else itself.
IdVector<TensorId, TensorId> first_equals(const Graph& graph) {
    IdVector<TensorId, TensorId> first;
    std::unordered_map<std::string_view, std::vector<TensorId>> by_data;
    for (const TensorId id : graph.tensors.ids()) {
        const Tensor& tensor = graph.tensors[id];
        first.push_back(id);
        if (tensor.constant() && !tensor.opaque) {
            std::vector<TensorId>& known = by_data[tensor.data.text()];
            const auto same = std::ranges::find_if(
                known, [&](TensorId other) { return are_alike(tensor, graph.tensors[other]); });
            first.back() = same != known.end() ? *same : known.emplace_back(id);
        }
    }
    return first;
}

} // namespace

void share_operators(Graph& graph) {
    const Uses uses(graph);
    IdVector<TensorId, TensorId> first = first_equals(graph);
    std::map<std::pair<OperatorKind, std::vector<TensorId>>, std::vector<const Operator*>> seen;
    for (Operator& op : graph.operators) {
        for (TensorId& input : op.inputs) {
            input = input == no_tensor ? input : first[input];
        }
        if (!is_plain(graph, op) || op.outputs.size() != 1) {
            continue;
        }
        std::vector<const Operator*>& earlier = seen[{op.kind, op.inputs}];
        const auto same = std::ranges::find_if(earlier, [&](const Operator* other) {
            return other->attributes == op.attributes && other->integer == op.integer &&
                   are_alike(graph.tensors[other->outputs[0]], graph.tensors[op.outputs[0]]);
        });
        if (same == earlier.end()) {
            earlier.push_back(&op);
        } else if (uses.at_edge[op.outputs[0]] == 0) {
            first[op.outputs[0]] = (*same)->outputs[0];
        }
    }
    remove_dead_operators(graph);
}

} // namespace carina::passes
