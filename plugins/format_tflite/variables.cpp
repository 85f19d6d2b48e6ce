#include "format_tflite/variables.hpp"

#include "format_tflite/source_file.hpp"
#include "format_tflite/tflite.hpp"

#include <algorithm>
#include <map>

namespace carina {
namespace {

using Name = std::pair<std::string, std::string>; ///< A container, and a name within it.
using Variables = std::map<Name, Tensor>;

/// The variable behind each of a subgraph's handles.
std::map<TensorId, Name> handles_of(const Graph& graph, const file::Subgraph& stored) {
    std::map<TensorId, Name> handles;
    for (const Operator& op : graph.operators) {
        if (op.type == "VAR_HANDLE" && op.origin && op.outputs.size() == 1) {
            if (const auto* named =
                    stored.operators()->Get(*op.origin)->options_as_VariableHandle()) {
                handles[op.outputs[0]] = {GetString(named->container()), GetString(named->name())};
            }
        }
    }
    return handles;
}

/// What a READ_VARIABLE gives or an ASSIGN_VARIABLE takes; `no_tensor` for any other operator.
TensorId value_of(const Operator& op) {
    return op.type == "READ_VARIABLE" && op.inputs.size() == 1 && op.outputs.size() == 1
               ? op.outputs[0]
           : op.type == "ASSIGN_VARIABLE" && op.inputs.size() == 2 && op.outputs.empty()
               ? op.inputs[1]
               : no_tensor;
}

/// A reset fills an int8 variable with its zero point and any other with 0. So an int8 may start at
/// any one value, which becomes the zero point of a tensor that is only ever copied.
std::optional<Tensor> variable_starting_at(const Name& name, const Tensor& first) {
    if (!first.constant() || first.opaque || first.type > DataType::Int16) {
        return std::nullopt;
    }
    const std::vector<int64_t> values = first.integers();
    const int64_t fill = first.type == DataType::Int8 ? values[0] : 0;
    if (std::ranges::count(values, fill) != std::ssize(values)) {
        return std::nullopt;
    }
    return Tensor{.name = name.second.empty() ? "state" : name.second,
                  .type = first.type,
                  .shape = first.shape,
                  .quantisation = {{1}, {fill}},
                  .variable = true};
}

/// The variables to which the second subgraph gives first values, if that is all that it does.
std::optional<Variables> initialised_variables(file::SourceFile& source) {
    const Graph start = source.subgraph(1);
    const auto handles = handles_of(start, *source.model().subgraphs()->Get(1));
    Variables variables;
    for (const Operator& op : start.operators) {
        if (op.type == "VAR_HANDLE") {
            continue;
        }
        if (value_of(op) == no_tensor || !op.outputs.empty() || !handles.contains(op.inputs[0])) {
            return std::nullopt;
        }
        const Name& name = handles.at(op.inputs[0]);
        std::optional<Tensor> variable = variable_starting_at(name, start.tensors[value_of(op)]);
        if (!variable) {
            return std::nullopt;
        }
        variables[name] = std::move(*variable);
    }
    return variables;
}

/// Whether handles are only read and assigned, after CALL_ONCE, with values like the first ones.
bool has_plain_uses(const Graph& graph, const std::map<TensorId, Name>& handles,
                    const Variables& variables) {
    const auto is_handle = [&](TensorId id) { return handles.contains(id); };
    bool started = false;
    for (const Operator& op : graph.operators) {
        started = started || op.type == "CALL_ONCE";
        if (value_of(op) == no_tensor) {
            if (std::ranges::any_of(op.inputs, is_handle) || op.type.ends_with("_VARIABLE") ||
                op.type == "IF" || op.type == "WHILE") {
                return false;
            }
            continue;
        }
        if (!started || !is_handle(op.inputs[0]) || !variables.contains(handles.at(op.inputs[0]))) {
            return false;
        }
        const Tensor &variable = variables.at(handles.at(op.inputs[0])),
                     &value = graph.tensors[value_of(op)];
        if (value.type != variable.type || value.shape != variable.shape || value.dynamic ||
            value.opaque || value.variable) {
            return false;
        }
    }
    return started && std::ranges::none_of(graph.outputs, is_handle);
}

TensorId add_shape(Graph& graph, const std::vector<int>& shape) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(shape.data());
    return graph.tensors.add({.type = DataType::Int32,
                              .shape = {static_cast<int>(shape.size())},
                              .data = Bytes({bytes, bytes + shape.size() * sizeof(int)})});
}

} // namespace

void lower_resource_variables(Graph& graph) {
    if (std::ranges::count(graph.operators, "CALL_ONCE", &Operator::type) != 1 ||
        !is_tflite(graph.source)) {
        return;
    }
    file::SourceFile source(graph.source);
    if (!file::has_only_an_initialiser(source.model())) {
        return;
    }
    const auto handles = handles_of(graph, *source.model().subgraphs()->Get(0));
    const std::optional<Variables> variables = initialised_variables(source);
    if (!variables || variables->empty() || !has_plain_uses(graph, handles, *variables)) {
        return;
    }
    std::map<Name, TensorId> states;
    for (const auto& [name, variable] : *variables) {
        states[name] = graph.tensors.add(variable);
    }
    IdVector<OperatorId, Operator> kept;
    for (Operator& op : graph.operators) {
        if (const TensorId value = value_of(op); value != no_tensor) {
            const TensorId state = states[handles.at(op.inputs[0])];
            const bool reads = !op.outputs.empty();
            const std::vector<int> shape = graph.tensors[state].shape;
            op.inputs = {reads ? state : value};
            if (!shape.empty()) {
                op.inputs.push_back(add_shape(graph, shape));
            }
            op.outputs = {reads ? value : state};
            op.kind = OperatorKind::Reshape;
            op.origin.reset();
        }
        if (op.type != "VAR_HANDLE" && op.type != "CALL_ONCE") {
            kept.push_back(std::move(op));
        }
    }
    graph.operators = std::move(kept);
    graph.notes.emplace_back("the resource variables became variable tensors, which the "
                             "interpreter's Reset() returns to their first values");
}

} // namespace carina
