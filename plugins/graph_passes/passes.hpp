// The passes. Each leaves a Graph that gives the same bytes wherever its operators then run.
#pragma once

#include <carina/graph.hpp>

namespace carina::passes {

void fold_constants(Graph& graph, int edition);
void fold_dilations(Graph& graph);
void fold_permutations(Graph& graph);
void fuse_rescales(Graph& graph);
void share_operators(Graph& graph);
void sink_dequantise(Graph& graph);
void unroll_loops(Graph& graph);
void sink_transposes(Graph& graph, int edition);
/// The one exception: it changes the types of the model's inputs and outputs.
void quantise_io(Graph& graph);

} // namespace carina::passes
