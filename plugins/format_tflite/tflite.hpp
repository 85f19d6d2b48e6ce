// Reading and writing .tflite files.
#pragma once

#include <carina/format.hpp>

namespace carina {

bool is_tflite(const Bytes& file);

/// A source or compiled model. Its constants are slices of `file`.
/// Throws `Error` if the file is of another format, corrupt, inconsistent or past a limit.
Graph read_tflite(const Bytes& file, const std::vector<InputShape>& input_shapes = {});

/// The model, with the signatures, the description and any unplanned subgraphs of `graph.source`.
/// Whatever nothing mentions is left out, and equal constants are stored once.
Bytes write_tflite(const Graph& graph);

} // namespace carina
