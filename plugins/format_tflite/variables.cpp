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

Bytes bytes_of(DataType type, const std::vector<int64_t>& values) {
    std::vector<uint8_t> bytes;
    for (const int64_t value : values) {
        for (int i = 0; i < size_of(type); ++i) {
            bytes.push_back(static_cast<uint8_t>(value >> 8 * i));
        }
    }
    return Bytes(std::move(bytes));
}

/// A reset fills an int8 variable with its zero point and any other with 0. So an int8 may start at
/// any one value, which becomes the zero point of a tensor that is only ever copied. Any other
/// state is kept as its difference from the first value, in a wider type.
Tensor state_starting_at(const Name& name, const Tensor& first) {
    const std::vector<int64_t> values = first.integers();
    const int64_t fill = first.type == DataType::Int8 ? values[0] : 0;
    const bool is_filled = std::ranges::count(values, fill) == std::ssize(values);
    return Tensor{.name = name.second.empty() ? "state" : name.second,
                  .type = is_filled                       ? first.type
                          : first.type == DataType::Int16 ? DataType::Int32
                                                          : DataType::Int16,
                  .shape = first.shape,
                  .quantisation = {{1}, {is_filled ? fill : 0}},
                  .variable = true};
}

/// The first values that a subgraph gives to variables, if that is all that it does.
std::optional<Variables> first_values(const Graph& start, const file::Subgraph& stored) {
    const auto handles = handles_of(start, stored);
    Variables variables;
    for (const Operator& op : start.operators) {
        if (op.type == "VAR_HANDLE") {
            continue;
        }
        if (value_of(op) == no_tensor || !op.outputs.empty() || !handles.contains(op.inputs[0])) {
            return std::nullopt;
        }
        const Tensor& first = start.tensors[value_of(op)];
        if (!first.constant() || first.opaque || first.type > DataType::Int16) {
            return std::nullopt;
        }
        variables[handles.at(op.inputs[0])] = first;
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
            if (std::ranges::any_of(op.inputs, is_handle) || op.type.ends_with("_VARIABLE")) {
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

Operator copy(Graph& graph, const std::string& type, TensorId from, TensorId to) {
    Operator op{.kind = OperatorKind::Reshape, .type = type, .inputs = {from}, .outputs = {to}};
    if (const std::vector<int> shape = graph.tensors[to].shape; !shape.empty()) {
        op.inputs.push_back(add_shape(graph, shape));
    }
    return op;
}

/// What takes the place of a READ_VARIABLE or an ASSIGN_VARIABLE.
std::vector<Operator> access(Graph& graph, const Operator& op, TensorId state,
                             const Tensor& first) {
    const TensorId value = value_of(op);
    const bool reads = !op.outputs.empty();
    if (graph.tensors[state].type == first.type) {
        return {copy(graph, op.type, reads ? state : value, reads ? value : state)};
    }
    const DataType wide = graph.tensors[state].type;
    const TensorId difference = graph.tensors.add(
        {.name = graph.tensors[state].name + "'", .type = wide, .shape = first.shape});
    const DataType type = reads ? wide : first.type;
    const TensorId base = graph.tensors.add(
        {.type = type, .shape = first.shape, .data = bytes_of(type, first.integers())});
    if (reads) {
        return {copy(graph, op.type, state, difference),
                {.kind = OperatorKind::IntegerAdd,
                 .type = "FIRST_VALUE",
                 .inputs = {difference, base},
                 .outputs = {value}}};
    }
    return {{.kind = OperatorKind::IntegerSubtract,
             .type = "FIRST_VALUE",
             .inputs = {value, base},
             .outputs = {difference}},
            copy(graph, op.type, difference, state)};
}

/// The body that the one CALL_ONCE runs, if no other body knows of variables.
std::optional<size_t> initialiser_of(const Graph& graph) {
    const auto call = std::ranges::find(graph.operators, "CALL_ONCE", &Operator::type);
    const auto has_handles = [](const Graph& body) {
        return std::ranges::count(body.operators, "VAR_HANDLE", &Operator::type) > 0;
    };
    if (std::ranges::count(graph.operators, "CALL_ONCE", &Operator::type) != 1 ||
        call->callees.size() != 1 || static_cast<size_t>(call->callees[0]) >= graph.bodies.size() ||
        std::ranges::count_if(graph.bodies, has_handles) != 1) {
        return std::nullopt;
    }
    return call->callees[0];
}

} // namespace

void lower_resource_variables(Graph& graph, int edition) {
    const std::optional<size_t> start = initialiser_of(graph);
    if (!start || !is_tflite(graph.source)) {
        return;
    }
    const file::SourceFile source(graph.source);
    const auto& stored = *source.model().subgraphs();
    const auto handles = handles_of(graph, *stored.Get(0));
    const std::optional<Variables> variables =
        first_values(graph.bodies[*start], *stored.Get(*start + 1));
    if (!variables || variables->empty() || !has_plain_uses(graph, handles, *variables)) {
        return;
    }
    const auto is_widened = [](const auto& entry) {
        return state_starting_at(entry.first, entry.second).type != entry.second.type;
    };
    if (edition < 3 && (graph.bodies.size() > 1 || std::ranges::any_of(*variables, is_widened))) {
        return;
    }
    std::map<Name, TensorId> states;
    for (const auto& [name, first] : *variables) {
        states[name] = graph.tensors.add(state_starting_at(name, first));
    }
    IdVector<OperatorId, Operator> kept;
    for (Operator& op : graph.operators) {
        if (value_of(op) != no_tensor) {
            const Name& name = handles.at(op.inputs[0]);
            std::ranges::move(access(graph, op, states[name], variables->at(name)),
                              std::back_inserter(kept));
        } else if (op.type != "VAR_HANDLE" && op.type != "CALL_ONCE") {
            kept.push_back(std::move(op));
        }
    }
    graph.operators = std::move(kept);
    graph.bodies[*start] = {};
    graph.notes.emplace_back("the resource variables became variable tensors, which the "
                             "interpreter's Reset() returns to their first values");
}

} // namespace carina
