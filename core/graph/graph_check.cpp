#include "graph/graph_check.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace carina {
namespace {

std::string describe(const Graph& graph, TensorId id) {
    return fmt::format("tensor {} '{}'", index_of(id), graph.tensors[id].name);
}

std::string describe(const Graph& graph, OperatorId id) {
    return fmt::format("operator {} ({})", index_of(id), graph.operators[id].type);
}

/// Runs `check`, and says in its error which tensor or operator was at fault.
template <class Id, class Check> void at(const Graph& graph, Id id, const Check& check) {
    try {
        check();
    } catch (const Error& error) {
        throw Error(fmt::format("{}: {}", describe(graph, id), error.what()));
    }
}

bool known(const Operator& op) {
    return op.kind != OperatorKind::Opaque && op.kind != OperatorKind::Custom;
}

void check_size(const Tensor& tensor) {
    if (tensor.shape.size() > max_rank) {
        throw Error(fmt::format("it has {} axes; the limit is {}", tensor.shape.size(), max_rank));
    }
    int64_t bytes = std::max(size_of(tensor.type), 1);
    for (const int size : tensor.shape) {
        if (size < 0) {
            throw Error(fmt::format("it has a dimension of {}", size));
        }
        bytes *= std::max(size, 1);
        if (bytes > max_tensor_bytes) {
            throw Error("its dimensions make it larger than the limit of 2 GiB");
        }
    }
    const bool dense = tensor.type != DataType::Other && !tensor.opaque;
    if (tensor.constant() && dense && std::cmp_not_equal(tensor.data.size(), tensor.size_bytes())) {
        throw Error(fmt::format("its buffer has {} bytes, but its shape and type need {}",
                                tensor.data.size(), tensor.size_bytes()));
    }
}

void check_ids(const Graph& graph, const std::vector<TensorId>& ids, bool optional) {
    for (const TensorId id : ids) {
        if (!graph.tensors.contains(id) && !(optional && id == no_tensor)) {
            throw Error(fmt::format("tensor {} is out of range; there are {}", static_cast<int>(id),
                                    graph.tensors.size()));
        }
    }
}

/// The operator that writes each tensor. Variables, which any operator may write, have none.
IdVector<TensorId, std::optional<OperatorId>> find_writers(const Graph& graph) {
    IdVector<TensorId, std::optional<OperatorId>> writers(graph.tensors.size());
    for (const OperatorId id : graph.operators.ids()) {
        at(graph, id, [&] {
            const Operator& op = graph.operators[id];
            check_ids(graph, op.inputs, true);
            check_ids(graph, op.outputs, !known(op));
            check_ids(graph, op.intermediates, true);
            for (const TensorId output : op.outputs) {
                if (output == no_tensor || graph.tensors[output].variable) {
                    continue;
                }
                if (graph.tensors[output].constant()) {
                    throw Error("it writes the constant " + describe(graph, output));
                }
                if (writers[output]) {
                    throw Error(fmt::format("it writes {}, as {} does", describe(graph, output),
                                            describe(graph, *writers[output])));
                }
                writers[output] = id;
            }
        });
    }
    return writers;
}

void check_order(const Graph& graph) {
    const auto writers = find_writers(graph);
    IdVector<TensorId, uint8_t> given(graph.tensors.size());
    for (const TensorId id : graph.inputs) {
        if (writers[id]) {
            throw Error(fmt::format("{} writes {}, which is an input of the model",
                                    describe(graph, *writers[id]), describe(graph, id)));
        }
        given[id] = 1;
    }
    const auto has_value = [&](TensorId id) {
        const Tensor& tensor = graph.tensors[id];
        return writers[id] || given[id] != 0 || tensor.constant() || tensor.variable ||
               tensor.elements() == 0;
    };
    for (const OperatorId id : graph.operators.ids()) {
        for (const TensorId input : graph.operators[id].inputs) {
            if (input != no_tensor && writers[input] >= id) {
                throw Error(fmt::format("{} reads {} before {} writes it: the graph has a cycle "
                                        "or is out of order",
                                        describe(graph, id), describe(graph, input),
                                        describe(graph, *writers[input])));
            }
            // Other operators may be handed scratch space.
            if (input != no_tensor && known(graph.operators[id]) && !has_value(input)) {
                throw Error(fmt::format("{} reads {}, which has no data and which nothing writes",
                                        describe(graph, id), describe(graph, input)));
            }
        }
    }
    for (const TensorId id : graph.outputs) {
        if (!has_value(id)) {
            throw Error(fmt::format("nothing writes the output {}", describe(graph, id)));
        }
    }
}

} // namespace

void verify_storage(const Graph& graph) {
    for (const TensorId id : graph.tensors.ids()) {
        at(graph, id, [&] { check_size(graph.tensors[id]); });
    }
    check_ids(graph, graph.inputs, false);
    check_ids(graph, graph.outputs, false);
    check_order(graph);
}

void verify_graph(const Graph& graph) {
    verify_storage(graph);
}

} // namespace carina
