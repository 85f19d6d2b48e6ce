// Operators of two operands that are broadcast against each other.
#pragma once

#include "ethos_u/lowering/building/tasks.hpp"

namespace carina::ethos_u {

/// The shapes of inputs 0 and 1 and of the output, over the same four axes.
struct BroadcastShapes {
    Shape4 a, b, output;
};
BroadcastShapes broadcast_shapes(const Node& node);
/// Input 0 or 1, as it is broadcast to `BroadcastShapes::output`.
View read_operand(Builder& builder, const Node& node, size_t index);
/// What the inputs' own `BroadcastShapes` need.
Constraint broadcast_fits();
/// For the operators that a Graph knows by their type alone, whose shapes nothing has checked.
Constraint broadcast_to_output(size_t most_inputs);
bool is_selection(const Node& node);

/// The first `count` inputs, however they are broadcast. A constant with equal elements has one.
struct BroadcastOperands {
    std::vector<View> inputs;
    Shape4 output;
};
BroadcastOperands read_operands(Builder& builder, const Node& node, size_t count);

/// Input 0 (op) input 1, as `emit_binary` takes them.
void emit_operator(Builder& builder, const Node& node, TaskKind kind, const Arithmetic& arithmetic);

/// Both inputs and the output have one type: a quantised one, or int32 without an activation.
std::vector<Constraint> arithmetic_constraints();

} // namespace carina::ethos_u
