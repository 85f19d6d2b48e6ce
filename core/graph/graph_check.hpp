// Checking a Graph.
#pragma once

#include <carina/graph.hpp>

namespace carina {

inline constexpr size_t max_tensors = 400'000;
inline constexpr size_t max_operators = 100'000;
inline constexpr size_t max_rank = 8;
inline constexpr int64_t max_tensor_bytes = INT32_MAX;

/// Throws `Error` unless every index and code is in range, every constant has the size of its
/// shape, and each tensor is written once, before it is read. That is enough to print the Graph, or
/// to copy it to a file.
void verify_storage(const Graph& graph);

/// Throws `Error` unless, besides, the scales are usable and each operator of a known kind has the
/// operands and shapes that its kind calls for. Later stages rely on this and do not check again.
void verify_graph(const Graph& graph);

/// The same for a model that has just been read, whose inputs must also have fixed shapes.
void verify_source(const Graph& graph);

} // namespace carina
