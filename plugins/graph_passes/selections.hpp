// Tensors that hold some of another's channels, in any order.
#pragma once

#include "edits.hpp"

namespace carina::passes {

/// `channels` of each pixel of `source`.
struct Selection {
    TensorId source{};
    Integers channels;
};

/// A computed 8 or 16-bit tensor whose last axis can be taken for its channels.
bool is_feature_map(const Tensor& tensor);
Shape with_depth(Shape shape, size_t depth);

/// Of a GATHER along the last axis with a constant list of indices.
std::optional<Selection> selection_of(const Graph& graph, const Operator& op);
Operator make_gather(Graph& graph, const Selection& selection, TensorId output);

/// Turns each run of reshapes, transposes and slices that merely selects channels into one GATHER.
void gather_shuffles(Graph& graph);

/// A shuffle of an axis other than the last is a RESHAPE that splits it, a TRANSPOSE and a RESHAPE.
/// Gives the graph with each as a GATHER along that axis; nothing if it has none.
std::optional<Graph> with_shuffles_gathered(const Graph& graph);
/// Whether it is such a GATHER.
bool is_shuffle(const Operator& op);

} // namespace carina::passes
