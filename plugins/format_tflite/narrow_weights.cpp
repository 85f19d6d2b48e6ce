#include "format_tflite/narrow_weights.hpp"

#include "format_tflite/source_file.hpp"
#include "format_tflite/tflite.hpp"

#include <algorithm>
#include <map>

namespace carina {
namespace {

/// The first of two weights is in a byte's low half.
Tensor unpacked(Tensor tensor) {
    std::vector<uint8_t> bytes(tensor.elements());
    for (size_t i = 0; i < bytes.size(); ++i) {
        const int half = tensor.data.data()[i / 2] >> (i % 2 * 4) & 0xF;
        bytes[i] = static_cast<uint8_t>((half ^ 8) - 8);
    }
    tensor.type = DataType::Int8;
    tensor.data = Bytes(std::move(bytes));
    tensor.origin.reset();
    return tensor;
}

void unpack_in(Graph& graph, const file::Subgraph& stored) {
    const auto is_packed = [&](const Tensor& tensor) {
        return tensor.type == DataType::Other && tensor.origin && !tensor.opaque &&
               stored.tensors()->Get(*tensor.origin)->element() == file::Element::Int4 &&
               std::ssize(tensor.data) == divide_up(tensor.elements(), 2);
    };
    std::map<TensorId, TensorId> wide;
    for (Operator& op : graph.operators) {
        if (op.kind < OperatorKind::Convolution || op.kind > OperatorKind::FullyConnected ||
            op.inputs.size() < 2 || graph.tensors[op.outputs[0]].type > DataType::Int16 ||
            !is_packed(graph.tensors[op.inputs[1]])) {
            continue;
        }
        if (!wide.contains(op.inputs[1])) {
            wide[op.inputs[1]] = graph.tensors.add(unpacked(graph.tensors[op.inputs[1]]));
        }
        op.inputs[1] = wide[op.inputs[1]];
    }
}

} // namespace

void unpack_weights(Graph& graph) {
    const auto has_others = [](const Graph& each) {
        return std::ranges::count(each.tensors, DataType::Other, &Tensor::type) > 0;
    };
    if (!is_tflite(graph.source) ||
        !(has_others(graph) || std::ranges::any_of(graph.bodies, has_others))) {
        return;
    }
    const file::SourceFile source(graph.source);
    for (size_t i = 0; i <= graph.bodies.size(); ++i) {
        unpack_in(i == 0 ? graph : graph.bodies[i - 1], *source.model().subgraphs()->Get(i));
    }
}

} // namespace carina
