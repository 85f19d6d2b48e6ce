// The shapes that operators give, worked out from their operands.
#pragma once

#include <carina/graph.hpp>

namespace carina {

using Shape = std::vector<int>;

/// "[1, 8, 8, 3]".
std::string to_text(const Shape& shape);

/// One shape for each output. Unset if that depends on values or sizes that only the run will
/// know, or the kind is `Opaque` or `Custom`. Throws `Error` if the operands do not suit the kind.
std::optional<std::vector<Shape>> output_shapes(const Graph& graph, const Operator& op);

/// Gives the operator's `dynamic` outputs their shapes, where `output_shapes` knows them.
void settle_shapes(Graph& graph, const Operator& op);

/// What a slice takes along one axis of its input: `count` indices from `begin` on, `step` apart.
struct Cut {
    int begin = 0, step = 1, count = 0;
};

struct Slicing {
    std::vector<Cut> cuts; ///< One for each axis of the input.
    Shape shape;           ///< Of the output, with axes added and removed as the masks say.
};

/// Of a Slice or a StridedSlice; unset unless its bounds are constants.
std::optional<Slicing> slicing_of(const Graph& graph, const Operator& op);

} // namespace carina
