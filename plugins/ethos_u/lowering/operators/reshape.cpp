#include "ethos_u/lowering/building/tasks.hpp"
#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/recipes/movement.hpp"

namespace carina::ethos_u {
namespace {

void lower_reshape(Builder& builder, const Node& node) {
    builder.define(node.output_id(), builder.value(node.input_id()));
}

/// The state changes over time, so a view of it would not do.
void lower_state_copy(Builder& builder, const Node& node) {
    const std::vector<int>& shape = node.output().shape;
    const Strided from = builder.value(node.input_id(), shape);
    emit_move(builder, from, builder.write_value(node.output_id(), shape));
}

} // namespace

void add_reshape(Rules& all) {
    Rule state = movement("READ_VARIABLE, ASSIGN_VARIABLE; TOSA's VARIABLE_READ and VARIABLE_WRITE",
                          {OperatorKind::Reshape},
                          "A copy from or to state in the arena, after the pass "
                          "`resource-variables`.",
                          {}, lower_state_copy);
    state.applies = [](const Node& node) {
        return node.op.type.find("VARIABLE") != std::string::npos;
    };
    state.takes_variables = true;
    all.push_back(std::move(state));
    all.push_back(movement("RESHAPE, SQUEEZE, EXPAND_DIMS",
                           {OperatorKind::Reshape, OperatorKind::Squeeze, OperatorKind::ExpandDims},
                           "A view, which costs nothing unless the CPU sees both tensors.", {},
                           lower_reshape));
}

} // namespace carina::ethos_u
