#include "format_tflite/store.hpp"

#include <carina/error.hpp>

namespace carina::file {

Store::Store(Builder& builder) : builder_(builder), buffers_{CreateBuffer(builder)} {}

void Store::expect_room(size_t bytes) const {
    if (builder_.GetSize() + bytes > FLATBUFFERS_MAX_BUFFER_SIZE / 2) {
        throw Error("the compiled model would be larger than 1 GiB");
    }
}

uint32_t Store::buffer(const Bytes& data, size_t alignment) {
    if (data.empty()) {
        return 0;
    }
    const auto [entry, added] = buffer_indices_.try_emplace({alignment, data.text()},
                                                            static_cast<uint32_t>(buffers_.size()));
    if (added) {
        expect_room(data.size());
        stored_.push_back(data);
        builder_.ForceVectorAlignment(data.size(), 1, alignment);
        buffers_.push_back(CreateBuffer(builder_, builder_.CreateVector(data.data(), data.size())));
    }
    return entry->second;
}

uint32_t Store::code(Builtin builtin, const std::string& custom, int version) {
    const auto [entry, added] =
        code_indices_.try_emplace({builtin, custom, version}, static_cast<uint32_t>(codes_.size()));
    if (added) {
        const Builtin in_a_byte = std::min(builtin, Builtin::PLACEHOLDER_FOR_GREATER_OP_CODES);
        codes_.push_back(
            CreateCode(builder_, static_cast<int8_t>(in_a_byte), text(custom), version, builtin));
    }
    return entry->second;
}

flatbuffers::Offset<flatbuffers::String> Store::text(std::string_view text) {
    return text.empty() ? 0 : builder_.CreateSharedString(text.data(), text.size());
}

} // namespace carina::file
