#include "ethos_u/lowering/rules/constraints.hpp"
#include "ethos_u/lowering/sketch/strided.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace carina::ethos_u {
namespace {

constexpr const char* quantise_it = "Quantise the model to int8, or to int16 with int8 weights";

std::string types_text(const std::vector<DataType>& types) {
    std::string text;
    for (size_t i = 0; i < types.size(); ++i) {
        text += i == 0 ? "" : i + 1 == types.size() ? " or " : ", ";
        text += name_of(types[i]);
    }
    return text;
}

/// For an operator whose operands `ids` must be of `types`. One that is quantised already is told
/// which of them to change, and to what.
std::string type_advice(const Node& node, const std::vector<TensorId>& ids,
                        const std::vector<DataType>& types) {
    const auto unlisted = std::ranges::find_if(ids, [&](TensorId id) {
        return std::ranges::count(types, node.graph.tensors[id].type) == 0;
    });
    if (!is_integer(node)) {
        return "";
    }
    return unlisted == ids.end()
               ? "Give these operands one type, with a QUANTIZE or a CAST before the operator"
               : fmt::format("Make '{}' {}", node.graph.tensors[*unlisted].name.substr(0, 60),
                             types_text(types));
}

Breach check_type(const std::string& role, const Tensor& tensor,
                  const std::vector<DataType>& types) {
    const bool listed = std::ranges::find(types, tensor.type) != types.end();
    return listed ? "" : fmt::format("{} is {}", role, name_of(tensor.type));
}

Breach check_quantisation(const Tensor& tensor) {
    const std::vector<float>& scales = tensor.quantisation.scales;
    if (scales.size() != 1) {
        return fmt::format("has {} scales", scales.size());
    }
    if (!std::isfinite(scales[0]) || scales[0] <= 0) {
        return fmt::format("has the scale {}", scales[0]);
    }
    return "";
}

/// A check that asks the same of each input and output.
std::function<Breach(const Node&)> of_every_operand(Breach (*check)(const Tensor&)) {
    return [check](const Node& node) -> Breach {
        for (const auto* operands : {&node.op.inputs, &node.op.outputs}) {
            for (size_t i = 0; i < operands->size(); ++i) {
                const TensorId id = (*operands)[i];
                if (const Breach found = id == no_tensor ? "" : check(node.graph.tensors[id]);
                    !found.empty()) {
                    return fmt::format("{} {} {}", operands == &node.op.inputs ? "input" : "output",
                                       i, found);
                }
            }
        }
        return "";
    };
}

Breach check_shape(const Tensor& tensor) {
    if (tensor.dynamic) {
        return "has a shape that is only known at run time";
    }
    double bytes = std::max(size_of(tensor.type), 1);
    for (const int size : tensor.shape) {
        bytes *= std::max(size, 0);
    }
    const bool is_list = tensor.shape.size() == 1 && size_of(tensor.type) >= 4; // Of no axes, say.
    return (bytes > 0 || is_list) && bytes <= 1 << 30 ? "" : "is " + shape_text(tensor.shape);
}

Breach check_storage(const Tensor& tensor) {
    if (tensor.opaque) {
        return "is sparse or quantised in blocks";
    }
    return tensor.type == DataType::Other ? "has a type that the NPU cannot read" : "";
}

enum General : uint8_t { Shapes, Storage, WellFormed, Scales, NoWrap, Size, Exact, Proven };

[[noreturn]] void refuse(General constraint, Breach found) {
    throw Unmet{general_constraints()[constraint], std::move(found)};
}

} // namespace

Constraint same_type(Inputs inputs, std::vector<DataType> types) {
    return {fmt::format("The {} and the output have one type: {}",
                        inputs.size() == 1 ? "input" : "inputs", types_text(types)),
            quantise_it,
            [=](const Node& node) -> Breach {
                for (const size_t i : inputs) {
                    if (node.has_input(i) && node.input(i).type != node.output().type) {
                        return fmt::format("input {} is {} and the output {}", i,
                                           name_of(node.input(i).type),
                                           name_of(node.output().type));
                    }
                }
                for (size_t i = 1; i < node.op.outputs.size(); ++i) {
                    if (node.output(i).type != node.output().type) {
                        return fmt::format("output {} is {}", i, name_of(node.output(i).type));
                    }
                }
                return check_type("the type", node.output(), types);
            },
            [=](const Node& node) { return type_advice(node, {node.output_id()}, types); }};
}

Constraint inputs_alike() {
    return {"All inputs have the output's type", "Convert the model again",
            [](const Node& node) -> Breach {
                for (size_t i = 0; i < node.op.inputs.size(); ++i) {
                    if (node.input(i).type != node.output().type) {
                        return fmt::format("input {} is {}", i, name_of(node.input(i).type));
                    }
                }
                return "";
            }};
}

Constraint input_type(size_t index, const std::string& role, std::vector<DataType> types) {
    return {role + " must be " + types_text(types), quantise_it,
            [=](const Node& node) {
                return node.has_input(index)
                           ? check_type(fmt::format("input {}", index), node.input(index), types)
                           : "";
            },
            [=](const Node& node) { return type_advice(node, {node.input_id(index)}, types); }};
}

Constraint output_type(std::vector<DataType> types) {
    return {"The output is " + types_text(types), quantise_it,
            [=](const Node& node) { return check_type("the output", node.output(), types); },
            [=](const Node& node) { return type_advice(node, {node.output_id()}, types); }};
}

Constraint quantised(Inputs inputs) {
    return {"Each feature map has one positive scale and one zero point",
            "Quantise activations per tensor", [=](const Node& node) -> Breach {
                for (const size_t i : inputs) {
                    const Breach found = node.has_input(i) ? check_quantisation(node.input(i)) : "";
                    if (!found.empty()) {
                        return fmt::format("input {} {}", i, found);
                    }
                }
                const Breach found = check_quantisation(node.output());
                return found.empty() ? "" : "the output " + found;
            }};
}

Constraint constant_input(size_t index, const std::string& role) {
    return {role + " must be constant", "Export the model with this operand frozen",
            [=](const Node& node) {
                return !node.has_input(index) || node.input(index).constant()
                           ? ""
                           : fmt::format("input {} is computed at run time", index);
            }};
}

Constraint constant_integers(size_t index, const std::string& role) {
    Constraint constraint = constant_input(index, role);
    constraint.rule += ", and int32 or int64";
    constraint.check = [index, constant = constraint.check](const Node& node) {
        const Breach found = check_type(fmt::format("input {}", index), node.input(index),
                                        {DataType::Int32, DataType::Int64});
        return found.empty() ? constant(node) : found;
    };
    return constraint;
}

Constraint clamping_activation() {
    return {"The fused activation is none, RELU, RELU6 or RELU_N1_TO_1",
            "Make the activation an operator of its own", [](const Node& node) -> Breach {
                const Activation activation = node.attributes().activation;
                return activation == Activation::Tanh      ? "it is TANH"
                       : activation == Activation::SignBit ? "it is SIGN_BIT"
                                                           : "";
            }};
}

Constraint lifted_in(int edition, Constraint constraint) {
    constraint.lifted_in = edition;
    return constraint;
}

bool is_integer(const Node& node) {
    const auto is_float = [](DataType type) {
        return type == DataType::Float16 || type == DataType::Float32 || type == DataType::Float64;
    };
    return !is_float(node.input().type) && !is_float(node.output().type);
}

Breach int32_overflow(const Node& node) {
    return node.input().type == DataType::Int32
               ? "int32 arithmetic that overflows is undefined, and the NPU may part from a CPU"
               : "";
}

std::vector<DataType> quantised_types() {
    return {DataType::Int8, DataType::UInt8, DataType::Int16};
}

Shape4 pointwise_shape(const std::vector<int>& sizes) {
    const Shape4 s = shape4_of(sizes);
    return s.n > max_jobs_per_operator ? Shape4{1, s.n * s.h, s.w, s.c} : s;
}

const std::vector<Constraint>& general_constraints() {
    static const std::vector<Constraint> constraints{
        {"Every operand has a fixed shape, is not empty, and takes at most 1 GiB",
         "Export the model with fixed shapes", of_every_operand(check_shape)},
        {"Every operand is dense, with whole bytes for each element",
         "Export the model without sparse or block-wise tensors, and with 4 bits only for weights",
         of_every_operand(check_storage)},
        {"The operands, shapes and options agree with one another", "Convert the model again"},
        {"Each ratio of scales is below 2^30, and each table within the hardware's range",
         "Quantise the model again with representative data"},
        {"No input can make the reference kernel's scaling overflow 32 bits",
         "Quantise the model again with representative data, so that the output's scale spans its "
         "values"},
        {fmt::format("The operator can be cut into at most {} hardware jobs",
                     max_jobs_per_operator),
         "Use smaller shapes, kernels or strides"},
        {"With `exact: true`, the result equals the reference kernel's",
         "Set architecture.exact=false to accept the difference"},
        {"With `proven_only: true`, it needs nothing that Vela's command streams lack",
         "Use a pipeline other than conservative, or set proven_only=false"},
    };
    return constraints;
}

void refuse_malformed(Breach found) {
    refuse(WellFormed, std::move(found));
}

void refuse_scale(Breach found) {
    refuse(Scales, std::move(found));
}

void refuse_wrap(Breach found) {
    refuse(NoWrap, std::move(found));
}

void refuse_size(Breach found) {
    refuse(Size, std::move(found));
}

void refuse_inexact(Breach found) {
    refuse(Exact, std::move(found));
}

void refuse_unproven(Breach found) {
    refuse(Proven, std::move(found));
}

size_t axis_within(int64_t axis, size_t rank) {
    const auto count = static_cast<int64_t>(rank);
    if (axis < -count || axis >= count) {
        refuse_malformed(fmt::format("the axis is {} and the rank {}", axis, rank));
    }
    return static_cast<size_t>(axis < 0 ? axis + count : axis);
}

std::string shape_text(const std::vector<int>& shape) {
    std::string text;
    for (const int size : shape) {
        text += (text.empty() ? "" : "x") + std::to_string(size);
    }
    return text.empty() ? "a scalar" : text;
}

} // namespace carina::ethos_u
