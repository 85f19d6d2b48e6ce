// A model file as TFLite Micro sees it: every subgraph, each tensor's planned offset, and which
// operator runs which subgraphs.
#pragma once

#include <carina/graph.hpp>

namespace carina::micro {

struct LoadedSubgraph {
    Graph graph;
    /// Whether the tensor is the result of a VAR_HANDLE, which lies in that kernel's own data.
    IdVector<TensorId, uint8_t> is_handle;
};

struct LoadedModel {
    std::vector<LoadedSubgraph> subgraphs;
    /// The size of each resource variable.
    std::vector<int64_t> resource_bytes;
};

LoadedModel load(const Bytes& file);

/// A type that `DataType` lacks is taken at 8 bytes: a handle, a complex number or a uint64.
int64_t stored_bytes(const Tensor& tensor);

} // namespace carina::micro
