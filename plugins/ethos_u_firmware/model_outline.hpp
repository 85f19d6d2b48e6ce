// What TFLite Micro will find in a model file, over all its subgraphs. A Graph is only the first.
#pragma once

#include <carina/graph.hpp>

namespace carina::firmware {

struct OperatorCode {
    int builtin = 0;
    std::string custom;
    std::string type; ///< For users.
};

struct ModelOutline {
    std::vector<OperatorCode> codes; ///< Each that is used, once, in order of first use.
    int64_t operators = 0, tensors = 0;
    int64_t nested_elements = 0; ///< Of all tensors in the other subgraphs.
};

/// `file` is `model` as the host wrote it, and so needs no verifying.
ModelOutline outline_of(const Bytes& file, const Graph& model);

} // namespace carina::firmware
