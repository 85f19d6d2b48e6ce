// Inputs with free axes, and the sizes that the user gives them.
#pragma once

#include <carina/format.hpp>

namespace carina {

/// Gives the inputs those shapes, and any other free batch the size that the file states; then
/// works out every shape that follows. Throws `Error` for a shape that its input cannot have.
void fix_free_axes(Graph& graph, const std::vector<InputShape>& shapes);

} // namespace carina
