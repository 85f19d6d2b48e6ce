// Weights of 4 bits, which the reference kernels unpack to 8 before they start.
#pragma once

#include <carina/graph.hpp>

namespace carina {

/// Gives the quantised layers of a model, and of its bodies, int8 weights of the same values. The
/// NPU's own compression then takes the spare bits out again.
void unpack_weights(Graph& graph);

} // namespace carina
