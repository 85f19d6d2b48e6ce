#include "format_tflite/free_axes.hpp"

#include "graph/graph_check.hpp"

#include <carina/error.hpp>
#include <carina/shapes.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace carina {
namespace {

TensorId input_named_by(const Graph& graph, const std::vector<InputShape>& shapes, size_t index) {
    const std::string& name = shapes[index].name;
    std::vector<std::string> names;
    for (const TensorId id : graph.inputs) {
        const std::string& own = graph.tensors[id].name;
        // Keras's input "image" becomes the tensor "serving_default_image:0".
        if (name.empty() ? names.size() == index
                         : own == name || own == "serving_default_" + name + ":0") {
            return id;
        }
        names.push_back("'" + own + "'");
    }
    throw Error(fmt::format("a shape is given for input {}, but the model's inputs are: {}",
                            name.empty() ? std::to_string(index) : "'" + name + "'",
                            fmt::join(names, ", ")));
}

void resize(Tensor& input, const std::vector<int>& shape) {
    if (shape.size() != input.shape.size()) {
        throw Error(fmt::format("input '{}' has {} axes, and the shape {} has {}", input.name,
                                input.shape.size(), fmt::join(shape, "x"), shape.size()));
    }
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        if (shape[axis] != input.shape[axis] && std::ranges::count(input.free_axes, axis) == 0) {
            throw Error(fmt::format("axis {} of input '{}' is not free: it is {}, not {}", axis,
                                    input.name, input.shape[axis], shape[axis]));
        }
    }
    input.shape = shape;
    input.dynamic = false;
}

/// Whether an axis after the batch is free, and the file has no size for it but the filler 1.
bool lacks_a_size(const Tensor& tensor) {
    return std::ranges::any_of(tensor.free_axes, [&](size_t axis) {
        return axis > 0 && (axis >= tensor.shape.size() || tensor.shape[axis] <= 1);
    });
}

/// Whether the sizes that the file states for an operator's outputs follow from the batch's.
bool stated_shapes_hold(const Graph& graph, const Operator& op) {
    const auto dynamic = [&](TensorId id) { return id != no_tensor && graph.tensors[id].dynamic; };
    if (op.type == "WHERE" || op.type == "UNIQUE" || std::ranges::any_of(op.inputs, dynamic)) {
        return false;
    }
    const bool reshapes = op.kind >= OperatorKind::Reshape && op.kind <= OperatorKind::ExpandDims;
    return !reshapes ||
           graph.tensors[op.inputs[0]].elements() == graph.tensors[op.outputs[0]].elements();
}

} // namespace

void fix_free_axes(Graph& graph, const std::vector<InputShape>& shapes) {
    bool resized = false;
    for (size_t i = 0; i < shapes.size(); ++i) {
        Tensor& input = graph.tensors[input_named_by(graph, shapes, i)];
        resized = resized || input.shape != shapes[i].shape;
        resize(input, shapes[i].shape);
    }
    if (resized) {
        verify_storage(graph);
    }
    const auto fix = [&](TensorId id) {
        if (id == no_tensor || !graph.tensors[id].dynamic) {
            return false;
        }
        graph.tensors[id].dynamic = lacks_a_size(graph.tensors[id]);
        return !graph.tensors[id].dynamic;
    };
    for (const TensorId id : graph.inputs) {
        if (const Tensor& input = graph.tensors[id]; fix(id) && !input.shape.empty()) {
            graph.notes.push_back(
                input.free_axes == std::vector{0}
                    ? fmt::format("input '{}' has a dynamic batch, which is taken as {}",
                                  input.name, input.shape[0])
                    : fmt::format("input '{}' has free axes, and is taken as the file's {}; "
                                  "--input-shape gives other sizes",
                                  input.name, fmt::join(input.shape, "x")));
        }
    }
    for (const TensorId id : graph.tensors.ids()) {
        if (graph.tensors[id].variable) {
            fix(id);
        }
    }
    for (const OperatorId id : graph.operators.ids()) {
        const Operator& op = graph.operators[id];
        try {
            settle_shapes(graph, op);
        } catch (const Error& error) {
            throw Error(fmt::format("operator {} ({}): {}", index_of(id), op.type, error.what()));
        }
        const bool open = std::ranges::any_of(op.outputs, [&](TensorId output) {
            return output != no_tensor && graph.tensors[output].dynamic;
        });
        if (open && !resized && stated_shapes_hold(graph, op)) {
            std::ranges::for_each(op.outputs, fix);
        }
    }
}

} // namespace carina
