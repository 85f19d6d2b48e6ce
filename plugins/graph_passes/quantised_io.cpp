// Makes the model take and give quantised values where it had a float at its edge.
#include "edits.hpp"
#include "passes.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace carina::passes {
namespace {

bool is_float(const Tensor& tensor) {
    return tensor.type == DataType::Float32 && !tensor.constant() && !tensor.variable;
}

bool is_quantised(const Tensor& tensor) {
    return is_plain(tensor) && tensor.quantisation.scales.size() == 1 && !tensor.constant();
}

/// The QUANTIZE operators that read an input, if nothing else does and they all agree.
std::vector<OperatorId> quantisers_of(const Graph& graph, const Uses& uses, TensorId input) {
    const std::vector<OperatorId>& readers = uses.readers[input];
    const auto agrees = [&](OperatorId id) {
        if (graph.operators[id].kind != OperatorKind::Quantise) {
            return false;
        }
        const Tensor& first = graph.tensors[graph.operators[readers[0]].outputs[0]];
        const Tensor& result = graph.tensors[graph.operators[id].outputs[0]];
        return is_quantised(result) && result.type == first.type &&
               result.quantisation == first.quantisation;
    };
    const bool output_too = std::ranges::find(graph.outputs, input) != graph.outputs.end();
    return !output_too && std::ranges::all_of(readers, agrees) ? readers
                                                               : std::vector<OperatorId>();
}

void retype(Graph& graph, const char* role, TensorId edge, TensorId inner) {
    Tensor& tensor = graph.tensors[edge];
    tensor.type = graph.tensors[inner].type;
    tensor.quantisation = graph.tensors[inner].quantisation;
    graph.notes.push_back(fmt::format(
        "{} '{}' is now {}, with scale {} and zero point {}", role, tensor.name,
        name_of(tensor.type), tensor.quantisation.scales[0], tensor.quantisation.zero_points[0]));
}

} // namespace

void quantise_io(Graph& graph) {
    const Uses uses(graph);
    std::vector<OperatorId> dropped;
    for (const TensorId id : graph.inputs) {
        if (!is_float(graph.tensors[id])) {
            continue;
        }
        const std::vector<OperatorId> quantisers = quantisers_of(graph, uses, id);
        if (quantisers.empty()) {
            graph.notes.push_back(fmt::format(
                "input '{}' stays float32: it is not simply quantised", graph.tensors[id].name));
            continue;
        }
        retype(graph, "input", id, graph.operators[quantisers[0]].outputs[0]);
        dropped.insert(dropped.end(), quantisers.begin(), quantisers.end());
    }
    for (const TensorId id : graph.outputs) {
        if (!is_float(graph.tensors[id])) {
            continue;
        }
        const Operator* writer = uses.writer[id] ? &graph.operators[*uses.writer[id]] : nullptr;
        if (writer == nullptr || writer->kind != OperatorKind::Dequantise ||
            !is_quantised(graph.tensors[writer->inputs[0]]) || !uses.readers[id].empty()) {
            graph.notes.push_back(fmt::format(
                "output '{}' stays float32: it is not simply dequantised", graph.tensors[id].name));
            continue;
        }
        retype(graph, "output", id, writer->inputs[0]);
        dropped.push_back(*uses.writer[id]);
    }
    std::ranges::sort(dropped);
    bypass(graph, dropped);
}

} // namespace carina::passes
