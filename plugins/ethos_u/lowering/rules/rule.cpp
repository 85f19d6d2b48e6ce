#include "ethos_u/lowering/rules/rule.hpp"

#include "ethos_u/lowering/rules/constraints.hpp"

namespace carina::ethos_u {

bool Node::has_input(size_t index) const {
    return index < op.inputs.size() && op.inputs[index] != no_tensor;
}

TensorId Node::input_id(size_t index) const {
    if (!has_input(index)) {
        refuse_malformed("input " + std::to_string(index) + " is missing");
    }
    return op.inputs[index];
}

TensorId Node::output_id(size_t index) const {
    if (index >= op.outputs.size() || op.outputs[index] == no_tensor) {
        refuse_malformed("output " + std::to_string(index) + " is missing");
    }
    return op.outputs[index];
}

const Tensor& Node::input(size_t index) const {
    return graph.tensors[input_id(index)];
}

const Tensor& Node::output(size_t index) const {
    return graph.tensors[output_id(index)];
}

} // namespace carina::ethos_u
