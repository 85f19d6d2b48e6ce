#include "graph/graph_check.hpp"

#include <carina/error.hpp>
#include <carina/shapes.hpp>

#include <fmt/format.h>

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

void check_activation(const Attributes& a) {
    if (a.activation > Activation::SignBit) {
        throw Error(
            fmt::format("its fused activation, {}, is unknown", static_cast<int>(a.activation)));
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
                // In a compiled model, several runs of the NPU may each write a part.
                const bool in_parts = op.kind == OperatorKind::Custom &&
                                      graph.tensors[output].arena_offset.has_value();
                if (writers[output] && !in_parts) {
                    throw Error(fmt::format("it writes {}, as {} does", describe(graph, output),
                                            describe(graph, *writers[output])));
                }
                writers[output] = writers[output].value_or(id);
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

void check_scales(const Tensor& tensor) {
    const Quantisation& quantisation = tensor.quantisation;
    const size_t count = quantisation.scales.size();
    if (quantisation.zero_points.size() != count) {
        throw Error(fmt::format("it has {} scales but {} zero points", count,
                                quantisation.zero_points.size()));
    }
    const auto axis = static_cast<size_t>(quantisation.axis);
    if (count > 1 &&
        (axis >= tensor.shape.size() || std::cmp_not_equal(tensor.shape[axis], count))) {
        throw Error(fmt::format("it has {} scales along axis {}, but its shape is {}", count,
                                quantisation.axis, to_text(tensor.shape)));
    }
    // Converters give the scale 0 to a pruned channel, to a constant of zeros, and to a bias whose
    // scale underflows.
    for (const float scale : quantisation.scales) {
        if (!std::isfinite(scale) || scale < 0 || (scale == 0 && !tensor.constant())) {
            throw Error(fmt::format("its scale is {}; expected a finite number above 0", scale));
        }
    }
    const int bits = 8 * std::min(size_of(tensor.type), 4);
    const bool is_unsigned = tensor.type == DataType::UInt8 || tensor.type == DataType::UInt16;
    const int64_t least = is_unsigned ? 0 : -(int64_t{1} << (bits - 1));
    const int64_t most = least + (int64_t{1} << bits) - 1;
    for (const int64_t zero_point : quantisation.zero_points) {
        if (zero_point < least || zero_point > most) {
            throw Error(fmt::format("its zero point is {}; {} holds {} to {}", zero_point,
                                    name_of(tensor.type), least, most));
        }
    }
}

/// Empty tensors are real only as short lists of indices, such as the shape of a scalar.
void check_operand(const Tensor& tensor) {
    const bool list = tensor.shape.size() == 1 && size_of(tensor.type) >= 4;
    if (tensor.elements() == 0 && !tensor.dynamic && !(list && tensor.type <= DataType::Int64)) {
        throw Error(fmt::format("its shape, {}, has a dimension of 0", to_text(tensor.shape)));
    }
    if (tensor.type <= DataType::Int64 && !tensor.opaque) {
        check_scales(tensor);
    }
}

/// Planning takes time and memory for each row, and any axis but the last may become the rows.
void check_axes(const Graph& graph) {
    constexpr int longest_axis = 1 << 22;
    for (const TensorId id : graph.tensors.ids()) {
        const Tensor& tensor = graph.tensors[id];
        int64_t rows = 1;
        for (size_t axis = 0; axis + 1 < tensor.shape.size(); ++axis) {
            if (rows > longest_axis) {
                throw Error(fmt::format("tensor {} '{}': its axes before the last two multiply to "
                                        "more than the limit of {}",
                                        index_of(id), tensor.name, longest_axis));
            }
            rows *= std::max(tensor.shape[axis], 0);
            if (tensor.shape[axis] > longest_axis) {
                throw Error(fmt::format("tensor {} '{}': it has a dimension of {}; the limit for "
                                        "any but the last is {}",
                                        index_of(id), tensor.name, tensor.shape[axis],
                                        longest_axis));
            }
        }
    }
}

/// No figure would be true for a model whose input still has a free axis.
void require_fixed_inputs(const Graph& graph) {
    for (const TensorId id : graph.inputs) {
        const Tensor& input = graph.tensors[id];
        if (!input.dynamic) {
            continue;
        }
        std::vector<std::string> sizes, example;
        std::vector<size_t> free;
        for (size_t axis = 0; axis < input.shape.size(); ++axis) {
            const bool is_free = std::ranges::count(input.free_axes, axis) > 0 && axis > 0;
            sizes.push_back(is_free ? "?" : std::to_string(input.shape[axis]));
            example.push_back(is_free ? "96" : sizes.back());
            if (is_free) {
                free.push_back(axis);
            }
        }
        const char* meaning =
            free == std::vector<size_t>{1, 2} && sizes.size() == 4 ? " (its height and width)" : "";
        throw Error(fmt::format(
            "input '{}' is {}, with free {} {}{}. Memory is planned for fixed sizes; give them, as "
            "in --input-shape {}{}",
            input.name, fmt::join(sizes, "x"), free.size() == 1 ? "axis" : "axes",
            fmt::join(free, " and "), meaning, graph.inputs.size() > 1 ? input.name + "=" : "",
            fmt::join(example, "x")));
    }
}

void check_settings(const Attributes& a) {
    for (const float value : {a.alpha, a.beta, a.cell_clip, a.projection_clip}) {
        if (!std::isfinite(value)) {
            throw Error(fmt::format("one of its options is {}; expected a finite number", value));
        }
    }
}

void check_operator(const Graph& graph, const Operator& op) {
    check_settings(op.attributes);
    const auto shapes = output_shapes(graph, op);
    // Converters have differed over whether these keep their axes of size 1.
    const bool loose = op.kind == OperatorKind::FullyConnected ||
                       (op.kind >= OperatorKind::Mean && op.kind <= OperatorKind::ArgMin);
    const auto essence = [&](Shape shape) {
        if (loose) {
            std::erase(shape, 1);
        }
        return shape;
    };
    for (size_t i = 0; shapes && i < shapes->size(); ++i) {
        const Tensor& output = graph.tensors[op.outputs[i]];
        if (!output.dynamic && essence(output.shape) != essence((*shapes)[i])) {
            throw Error(fmt::format("{} has the shape {}, but its inputs and options give {}",
                                    describe(graph, op.outputs[i]), to_text(output.shape),
                                    to_text((*shapes)[i])));
        }
    }
}

} // namespace

void verify_storage(const Graph& graph) {
    for (const TensorId id : graph.tensors.ids()) {
        at(graph, id, [&] { check_size(graph.tensors[id]); });
    }
    for (const OperatorId id : graph.operators.ids()) {
        at(graph, id, [&] { check_activation(graph.operators[id].attributes); });
    }
    check_ids(graph, graph.inputs, false);
    check_ids(graph, graph.outputs, false);
    check_order(graph);
}

void verify_graph(const Graph& graph) {
    verify_storage(graph);

    IdVector<TensorId, uint8_t> seen(graph.tensors.size());
    const auto check_operands = [&](const std::vector<TensorId>& ids) {
        for (const TensorId id : ids) {
            if (id != no_tensor && std::exchange(seen[id], 1) == 0) {
                at(graph, id, [&] { check_operand(graph.tensors[id]); });
            }
        }
    };
    for (const TensorId id : graph.inputs) {
        if (graph.tensors[id].elements() > 0) {
            check_operands({id});
        }
    }
    for (const OperatorId id : graph.operators.ids()) {
        if (const Operator& op = graph.operators[id]; known(op)) {
            check_operands(op.inputs);
            check_operands(op.outputs);
            at(graph, id, [&] { check_operator(graph, op); });
        }
    }
}

void verify_source(const Graph& graph) {
    require_fixed_inputs(graph);
    verify_storage(graph);
    check_axes(graph);
    verify_graph(graph);
}

} // namespace carina
