// Tensors with no elements, which converters leave where a split or a slice takes nothing.
#pragma once

#include <carina/graph.hpp>

namespace carina {

/// Takes empty tensors out of splits and concatenations, and drops the operators that make nothing
/// else. One that makes something of nothing, such as a sum, becomes `Opaque`. So no later stage
/// meets a size of 0.
/// An empty list of indices, such as the shape of a scalar, is an ordinary operand and stays.
void set_aside_empty_tensors(Graph& graph);

} // namespace carina
