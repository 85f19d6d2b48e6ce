// Reading and writing .tflite files.
#pragma once

#include <carina/graph.hpp>

namespace carina {

/// The largest model that is read. Check a file's size against it before loading the file.
inline constexpr size_t max_model_bytes = size_t{512} << 20;

/// The first subgraph of a source or compiled model, verified. Its constants are slices of `file`.
/// Throws `Error` if the file is of another format, corrupt, inconsistent or past a limit.
Graph read_tflite(const Bytes& file);

/// The model, with the other subgraphs, the signatures and the description of `graph.source`.
/// Whatever nothing mentions is left out, and equal constants are stored once.
Bytes write_tflite(const Graph& graph);

} // namespace carina
