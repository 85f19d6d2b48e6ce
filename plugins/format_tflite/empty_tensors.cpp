#include "format_tflite/empty_tensors.hpp"

#include <algorithm>
#include <cstring>

namespace carina {
namespace {

bool is_empty(const Graph& graph, TensorId id) {
    if (id == no_tensor) {
        return false;
    }
    const Tensor& tensor = graph.tensors[id];
    const bool is_list =
        tensor.shape.size() == 1 && size_of(tensor.type) >= 4 && tensor.type <= DataType::Int64;
    return tensor.elements() == 0 && !tensor.dynamic && !is_list;
}

/// Leaves a SPLIT_V only the parts that have elements, if their sizes can be told.
void drop_empty_parts(Graph& graph, Operator& split) {
    if (split.inputs.size() != 3 || std::ranges::count(split.inputs, no_tensor) > 0 ||
        !graph.tensors[split.inputs[1]].constant()) {
        return;
    }
    Tensor sizes = graph.tensors[split.inputs[1]];
    if (sizes.type != DataType::Int32 || sizes.elements() != std::ssize(split.outputs)) {
        return;
    }
    std::vector<uint8_t> kept;
    for (size_t i = 0; i < split.outputs.size(); ++i) {
        if (!is_empty(graph, split.outputs[i])) {
            const auto size = sizes.data.span().subspan(i * sizeof(int32_t), sizeof(int32_t));
            kept.insert(kept.end(), size.begin(), size.end());
        }
    }
    std::erase_if(split.outputs, [&](TensorId id) { return is_empty(graph, id); });
    sizes.shape = {static_cast<int>(split.outputs.size())};
    sizes.data = Bytes(std::move(kept));
    sizes.origin.reset();
    split.inputs[1] = graph.tensors.add(std::move(sizes));
    split.origin.reset(); // Its options hold the number of parts.
}

} // namespace

void set_aside_empty_tensors(Graph& graph) {
    const auto empty = [&](TensorId id) { return is_empty(graph, id); };
    const auto is_known = [](const Operator& op) {
        return op.kind != OperatorKind::Opaque && op.kind != OperatorKind::Custom;
    };
    const auto makes_nothing = [&](const Operator& op) {
        // An empty result of inputs that have elements is a fault, unless a slice chose it.
        const bool slices = op.kind == OperatorKind::Slice || op.kind == OperatorKind::StridedSlice;
        return is_known(op) && !op.outputs.empty() && std::ranges::all_of(op.outputs, empty) &&
               (slices || std::ranges::any_of(op.inputs, empty));
    };
    std::erase_if(graph.operators, makes_nothing);
    for (Operator& op : graph.operators) {
        if (op.kind == OperatorKind::Concatenate && !std::ranges::all_of(op.inputs, empty)) {
            std::erase_if(op.inputs, empty);
        } else if (op.kind == OperatorKind::SplitSizes && std::ranges::any_of(op.outputs, empty)) {
            drop_empty_parts(graph, op);
        }
        const bool reduces = op.kind >= OperatorKind::Mean && op.kind <= OperatorKind::ReduceAll;
        if ((reduces || op.kind == OperatorKind::Pad || op.kind == OperatorKind::Shape) &&
            std::ranges::any_of(op.inputs, empty)) {
            op.kind = OperatorKind::Opaque;
        }
    }
}

} // namespace carina
