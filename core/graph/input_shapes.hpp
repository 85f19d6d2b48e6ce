// Inputs with free axes, and the sizes that the user gives them.
#pragma once

#include <carina/graph.hpp>

namespace carina {

struct InputShape {
    std::string name; ///< Empty: the input at this entry's position.
    std::vector<int> shape;
};

/// Reads "1x96x96x3" or "image=1x96x96x3". Commas may stand for the x's.
InputShape parse_input_shape(const std::string& text);

/// Gives the inputs those shapes, and any other free batch the size that the file states; then
/// works out every shape that follows. Throws `Error` for a shape that its input cannot have.
void fix_free_axes(Graph& graph, const std::vector<InputShape>& shapes);

/// Throws `Error` if an input still has a free axis: no figure for such a model would be true.
void require_fixed_inputs(const Graph& graph);

} // namespace carina
