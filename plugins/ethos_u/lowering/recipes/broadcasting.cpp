#include "ethos_u/lowering/recipes/broadcasting.hpp"

#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/recipes/padding.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

#include <array>

namespace carina::ethos_u {
namespace {

/// The shapes of the first `count` inputs and then of the output, with equal ranks. Beyond rank 4,
/// neighbouring axes that are broadcast alike are joined. So they are for bare integers, which no
/// CPU can take over, if the first of four axes would need too many jobs.
std::vector<std::vector<int>> aligned_shapes(const Node& node, size_t count = 2) {
    std::vector<std::vector<int>> shapes(count + 1, node.output().shape);
    const std::vector<int>& output = shapes.back();
    for (size_t k = 0; k < count; ++k) {
        shapes[k] = node.input(k).shape;
        shapes[k].insert(shapes[k].begin(), output.size() - shapes[k].size(), 1);
    }
    const auto is_too_long = [&] {
        return output.size() > 4 ||
               (output.size() == 4 && node.on_bare_integers() && output[0] > max_jobs_per_operator);
    };
    for (size_t i = output.size(); i-- > 1 && is_too_long();) {
        const auto alike = [&](const std::vector<int>& shape) {
            return (shape[i] == 1) == (shape[i - 1] == 1);
        };
        if (output[i] == 1 || output[i - 1] == 1 || std::ranges::all_of(shapes, alike)) {
            for (std::vector<int>& shape : shapes) {
                shape[i - 1] *= shape[i];
                shape.erase(shape.begin() + static_cast<ptrdiff_t>(i));
            }
        }
    }
    return shapes;
}

/// Beyond four axes, the broadcast ones are written out.
View read_aligned(Builder& builder, TensorId input, const std::vector<std::vector<int>>& shapes,
                  size_t index) {
    const std::vector<int>&shape = shapes[index], &output = shapes.back();
    if (shape.size() <= 4) {
        return builder.read(input, shape4_of(shape));
    }
    Strided value = builder.value(input, shape);
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        value = shape[axis] == 1 ? sliced(value, axis, 0, output[axis], 0) : value;
    }
    return view_or_copy(builder, value, shape4_of(output));
}

/// A residual that a PAD has only deepened is never written: its new channels are a scalar.
bool emit_around_padding(Builder& builder, const Node& node, size_t padded, TaskKind kind,
                         Arithmetic arithmetic) {
    const std::optional<Padding> padding = padding_of(builder, node.input_id(padded));
    if (!padding || node.input(0).shape != node.input(1).shape || node.output().shape.size() != 4 ||
        padding->pads(0) || padding->pads(1) || padding->pads(2)) {
        return false;
    }
    if (padded == 0) {
        std::swap(arithmetic.input_zero_point, arithmetic.second_zero_point);
        arithmetic.swapped = !arithmetic.swapped;
    }
    const View other = builder.read(node.input_id(1 - padded));
    const View source = builder.read(padding->source);
    const View output = builder.write(node.output_id());
    const Range inside{padding->before[3], output.shape.c - padding->after[3]};
    const auto part = [](const View& view, Range channels) {
        return sub_view(view, {0, 0, 0, channels.begin},
                        {view.shape.n, view.shape.h, view.shape.w, channels.size()});
    };
    emit_binary(builder, kind, part(other, inside), source, part(output, inside), arithmetic);
    for (const Range border : {Range{0, inside.begin}, Range{inside.end, output.shape.c}}) {
        if (!border.empty()) {
            emit_scalar(builder, kind, part(other, border), padding->fill, part(output, border),
                        arithmetic);
        }
    }
    return true;
}

} // namespace

BroadcastShapes broadcast_shapes(const Node& node) {
    const auto shapes = aligned_shapes(node);
    return {shape4_of(shapes[0]), shape4_of(shapes[1]), shape4_of(shapes[2])};
}

View read_operand(Builder& builder, const Node& node, size_t index) {
    return read_aligned(builder, node.input_id(index), aligned_shapes(node), index);
}

BroadcastOperands read_operands(Builder& builder, const Node& node, size_t count) {
    const std::vector<std::vector<int>> shapes = aligned_shapes(node, count);
    BroadcastOperands operands{{}, shape4_of(shapes.back())};
    for (size_t k = 0; k < count; ++k) {
        const Tensor& tensor = node.input(k);
        const auto element = static_cast<size_t>(size_of(tensor.type));
        operands.inputs.push_back(
            uniform_value(tensor) ? builder.constant(tensor.type, {}, tensor.data.slice(0, element))
                                  : read_aligned(builder, node.input_id(k), shapes, k));
    }
    return operands;
}

Constraint broadcast_fits() {
    return {"The axes form at most four runs that are broadcast alike",
            "Tile one operand to the output's shape", [](const Node& node) -> Breach {
                const size_t runs = aligned_shapes(node)[2].size();
                return runs <= 4 ? "" : "they form " + std::to_string(runs);
            }};
}

Constraint broadcast_to_output(size_t most_inputs) {
    return {"The inputs are broadcast to the output's shape, from their last axes",
            "Reshape them to the output's rank", [=](const Node& node) -> Breach {
                const std::vector<int>& output = node.output().shape;
                const auto fits = [](int size, int whole) { return size == 1 || size == whole; };
                for (size_t i = 0; i < (node.op.type == "LOGICAL_NOT" ? 1 : most_inputs); ++i) {
                    const std::vector<int>& shape = node.input(i).shape;
                    // The first SELECT takes a list of conditions for the first axis.
                    const bool is_list =
                        node.op.type == "SELECT" && shape != output && node.input(i).elements() > 1;
                    if (shape.size() > output.size() || is_list ||
                        !std::equal(shape.rbegin(), shape.rend(), output.rbegin(), fits)) {
                        return "input " + std::to_string(i) + " is " + shape_text(shape);
                    }
                }
                return node.op.outputs.size() == 1 ? "" : "there are several outputs";
            }};
}

bool is_selection(const Node& node) {
    return node.op.type == "SELECT" || node.op.type == "SELECT_V2";
}

void emit_operator(Builder& builder, const Node& node, TaskKind kind,
                   const Arithmetic& arithmetic) {
    if (emit_around_padding(builder, node, 0, kind, arithmetic) ||
        emit_around_padding(builder, node, 1, kind, arithmetic)) {
        return;
    }
    const auto [inputs, shape] = read_operands(builder, node, 2);
    emit_binary(builder, kind, inputs[0], inputs[1], builder.write(node.output_id(), shape),
                arithmetic);
}

std::vector<Constraint> arithmetic_constraints() {
    const auto is_int32 = [](const Node& node) { return node.output().type == DataType::Int32; };
    Constraint scales = quantised({0, 1});
    scales.rule += ", unless it is int32";
    scales.check = [=, check = scales.check](const Node& node) {
        return is_int32(node) ? "" : check(node);
    };
    return {same_type({0, 1}, {DataType::Int8, DataType::UInt8, DataType::Int16, DataType::Int32}),
            scales,
            clamping_activation(),
            {"With int32 there is no fused activation", "Quantise to 8 or 16 bits",
             [=](const Node& node) -> Breach {
                 return is_int32(node) && node.attributes().activation != Activation::None
                            ? "there is one"
                            : "";
             }},
            lifted_in(3, broadcast_fits())};
}

} // namespace carina::ethos_u
