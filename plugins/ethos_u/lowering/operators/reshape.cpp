#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/recipes/movement.hpp"

namespace carina::ethos_u {
namespace {

void lower_reshape(Builder& builder, const Node& node) {
    builder.define(node.output_id(), builder.value(node.input_id()));
}

} // namespace

void add_reshape(Rules& all) {
    all.push_back(movement("RESHAPE, SQUEEZE, EXPAND_DIMS",
                           {OperatorKind::Reshape, OperatorKind::Squeeze, OperatorKind::ExpandDims},
                           "A view, which costs nothing unless the CPU sees both tensors.", {},
                           lower_reshape));
}

} // namespace carina::ethos_u
