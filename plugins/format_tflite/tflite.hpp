// Reading and writing .tflite files.
#pragma once

#include <carina/format.hpp>

namespace carina {

bool is_tflite(const Bytes& file);

/// The first subgraph of a source or compiled model. Its constants are slices of `file`.
/// Throws `Error` if the file is of another format, corrupt, inconsistent or past a limit.
Graph read_tflite(const Bytes& file, const std::vector<InputShape>& input_shapes = {});

/// The model, with the other subgraphs, the signatures and the description of `graph.source`.
/// Whatever nothing mentions is left out, and equal constants are stored once.
Bytes write_tflite(const Graph& graph);

} // namespace carina
