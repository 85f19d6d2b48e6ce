// Writing one subgraph's tensors and operators.
#pragma once

#include "format_tflite/store.hpp"

namespace carina::file {

struct WrittenSubgraph {
    flatbuffers::Offset<Subgraph> table;
    std::vector<int32_t> offsets;     ///< In the arena, of the tensors in the file's order; or -1.
    std::vector<int> inputs, outputs; ///< As indices in the file.
};

/// Origins refer to subgraph `index` of `source`, which is null for a Graph made from nothing.
WrittenSubgraph write_subgraph(Builder& builder, Store& store, const Graph& graph,
                               const Model* source, size_t index);

} // namespace carina::file
