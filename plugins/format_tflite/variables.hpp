// Turns resource variables, which only the CPU can reach, into variable tensors.
#pragma once

#include <carina/graph.hpp>

namespace carina {

/// READ_VARIABLE and ASSIGN_VARIABLE become reshapes from and to a variable tensor, and VAR_HANDLE
/// and CALL_ONCE go. Nothing changes unless all of the model's resource variables are quantised,
/// keep their shapes, and start at values that a reset of the interpreter can restore.
void lower_resource_variables(Graph& graph, int edition);

} // namespace carina
