#include "edits.hpp"

#include <algorithm>
#include <cstring>

namespace carina::passes {
namespace {

bool has_side_effects(const Graph& graph, const Operator& op) {
    const auto variable = [&](TensorId id) {
        return id != no_tensor && graph.tensors[id].variable;
    };
    return op.kind == OperatorKind::Opaque || op.kind == OperatorKind::Custom ||
           std::ranges::any_of(op.inputs, variable) || std::ranges::any_of(op.outputs, variable);
}

void keep_operators(Graph& graph, const IdVector<OperatorId, uint8_t>& dropped) {
    IdVector<OperatorId, Operator> kept;
    for (const OperatorId id : graph.operators.ids()) {
        if (dropped[id] == 0) {
            kept.push_back(std::move(graph.operators[id]));
        }
    }
    graph.operators = std::move(kept);
}

} // namespace

Uses::Uses(const Graph& graph)
    : writer(graph.tensors.size()), readers(graph.tensors.size()), at_edge(graph.tensors.size()) {
    for (const OperatorId id : graph.operators.ids()) {
        for (const TensorId input : graph.operators[id].inputs) {
            if (input != no_tensor && (readers[input].empty() || readers[input].back() != id)) {
                readers[input].push_back(id);
            }
        }
        for (const TensorId output : graph.operators[id].outputs) {
            if (output != no_tensor) {
                writer[output] = id;
            }
        }
    }
    for (const auto* edge : {&graph.inputs, &graph.outputs}) {
        for (const TensorId id : *edge) {
            at_edge[id] = 1;
        }
    }
}

std::optional<OperatorId> Uses::only_reader(TensorId id) const {
    return readers[id].size() == 1 && at_edge[id] == 0 ? std::optional(readers[id][0])
                                                       : std::nullopt;
}

bool is_plain(const Tensor& tensor) {
    return !tensor.dynamic && !tensor.variable && !tensor.opaque &&
           tensor.type != DataType::Other && tensor.quantisation.scales.size() <= 1;
}

bool is_plain(const Graph& graph, const Operator& op) {
    const auto unusual = [&](TensorId id) {
        if (id == no_tensor) {
            return false;
        }
        const Tensor& tensor = graph.tensors[id];
        return tensor.dynamic || tensor.opaque || tensor.type == DataType::Other;
    };
    return !has_side_effects(graph, op) && std::ranges::none_of(op.inputs, unusual) &&
           std::ranges::none_of(op.outputs, unusual);
}

bool is_reshape(const Operator& op) {
    return op.kind >= OperatorKind::Reshape && op.kind <= OperatorKind::ExpandDims;
}

size_t data_input(const Operator& op) {
    return op.kind == OperatorKind::Split ? 1 : 0;
}

std::optional<Integers> constant_input(const Graph& graph, const Operator& op, size_t index) {
    if (index >= op.inputs.size() || op.inputs[index] == no_tensor) {
        return std::nullopt;
    }
    const Tensor& tensor = graph.tensors[op.inputs[index]];
    const bool known = tensor.constant() || tensor.elements() == 0;
    return known && tensor.type <= DataType::Int64 ? std::optional(tensor.integers())
                                                   : std::nullopt;
}

size_t axis_of(int64_t axis, size_t rank) {
    return axis < 0 ? axis + rank : axis;
}

TensorId add_like(Graph& graph, TensorId model, Shape shape) {
    const Tensor& old = graph.tensors[model];
    return graph.tensors.add({.name = old.name + "'",
                              .type = old.type,
                              .shape = std::move(shape),
                              .quantisation = old.quantisation});
}

TensorId add_integers(Graph& graph, const Integers& values, Shape shape) {
    return graph.tensors.add({.type = DataType::Int32,
                              .shape = std::move(shape),
                              .data = pack(DataType::Int32, values)});
}

TensorId add_integers(Graph& graph, const Integers& values) {
    return add_integers(graph, values, {static_cast<int>(values.size())});
}

Bytes pack(DataType type, const Integers& values) {
    const size_t width = size_of(type);
    std::vector<uint8_t> bytes(values.size() * width);
    for (size_t i = 0; i < values.size(); ++i) {
        std::memcpy(&bytes[i * width], &values[i], width);
    }
    return Bytes(std::move(bytes));
}

Operator make_reshape(Graph& graph, TensorId input, TensorId output) {
    const Shape shape = graph.tensors[output].shape;
    return {.kind = OperatorKind::Reshape,
            .type = "RESHAPE",
            .inputs = {input, add_integers(graph, {shape.begin(), shape.end()})},
            .outputs = {output}};
}

void bypass(Graph& graph, const std::vector<OperatorId>& ids) {
    if (ids.empty()) {
        return;
    }
    const Uses uses(graph);
    IdVector<TensorId, std::optional<TensorId>> successor(graph.tensors.size());
    const auto current = [&](TensorId id) {
        while (successor.contains(id) && successor[id]) {
            id = *successor[id];
        }
        return id;
    };
    IdVector<OperatorId, uint8_t> dropped(graph.operators.size());
    for (const OperatorId id : ids) {
        const TensorId input = current(graph.operators[id].inputs[0]);
        const TensorId output = graph.operators[id].outputs[0];
        dropped[id] = 1;
        if (uses.at_edge[output] == 0) {
            successor[output] = input;
        } else if (uses.at_edge[input] == 0 && uses.writer[input]) {
            successor[input] = output;
        } else {
            dropped[id] = 0;
            graph.operators[id] = make_reshape(graph, input, output);
        }
    }
    keep_operators(graph, dropped);
    for (Operator& op : graph.operators) {
        std::ranges::transform(op.inputs, op.inputs.begin(), current);
        std::ranges::transform(op.outputs, op.outputs.begin(), current);
    }
}

void remove_dead_operators(Graph& graph) {
    IdVector<TensorId, uint8_t> needed(graph.tensors.size());
    const auto need = [&](const std::vector<TensorId>& ids) {
        for (const TensorId id : ids) {
            if (id != no_tensor) {
                needed[id] = 1;
            }
        }
    };
    need(graph.outputs);
    IdVector<OperatorId, uint8_t> dropped(graph.operators.size());
    for (size_t i = graph.operators.size(); i-- > 0;) {
        const auto id = static_cast<OperatorId>(i);
        const Operator& op = graph.operators[id];
        if (has_side_effects(graph, op) ||
            std::ranges::any_of(op.outputs, [&](TensorId output) { return needed[output] != 0; })) {
            need(op.inputs);
        } else {
            dropped[id] = 1;
        }
    }
    keep_operators(graph, dropped);
}

} // namespace carina::passes
