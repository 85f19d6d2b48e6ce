// A .tflite file whose structure has been verified, and its subgraphs as they are stored.
#pragma once

#include "format_tflite/codes.hpp"

#include <cstring>

namespace carina::file {

/// The length of a vector that may be absent.
template <class T> size_t count(const flatbuffers::Vector<T>* vector) {
    return vector == nullptr ? 0 : vector->size();
}

/// The numbers in a vector that may be absent, and that old converters did not align.
template <class T> std::vector<T> values_of(const flatbuffers::Vector<T>* vector) {
    std::vector<T> values(count(vector));
    if (!values.empty()) {
        std::memcpy(values.data(), vector->Data(), values.size() * sizeof(T));
    }
    return values;
}

class SourceFile {
public:
    /// Throws unless every table lies within the file.
    explicit SourceFile(Bytes bytes);

    [[nodiscard]] const Model& model() const { return *model_; }
    /// Every index in it is in range, and a tensor is `dynamic` if any of its sizes may change.
    [[nodiscard]] Graph subgraph(size_t index);
    [[nodiscard]] std::vector<Metadata> metadata();

private:
    [[nodiscard]] Bytes inline_bytes(const flatbuffers::Vector<uint8_t>* vector) const;
    [[nodiscard]] Bytes outside_bytes(uint64_t offset, uint64_t size) const;
    [[nodiscard]] Bytes buffer(uint32_t index) const;
    carina::Tensor read_tensor(const Tensor& stored, size_t tensors);
    carina::Operator read_operator(const Operator& stored, size_t tensors);
    std::vector<TensorId> read_ids(const flatbuffers::Vector<int32_t>* ids, size_t tensors);
    std::string read_text(const flatbuffers::String* text);
    /// Tables may share a vector, so a small file could otherwise fill the memory with copies.
    void spend(size_t bytes);

    Bytes bytes_;
    const Model* model_ = nullptr;
    size_t copied_bytes_ = 0;
};

/// Sets a subgraph's arena offsets from the metadata entry that holds those of all subgraphs.
void read_arena_plan(Graph& graph, const Bytes& plan, size_t tensors_before);

} // namespace carina::file
