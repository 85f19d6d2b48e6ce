// The parts of a file being written that many tables share: each distinct one is stored once.
#pragma once

#include "format_tflite/options.hpp"

#include <map>

namespace carina::file {

template <class T> using List = flatbuffers::Offset<flatbuffers::Vector<T>>;
template <class T> using Tables = std::vector<flatbuffers::Offset<T>>;

class Store {
public:
    /// The driver refuses an address that is not a multiple of this.
    static constexpr size_t constant_alignment = 16;

    explicit Store(Builder& builder);

    /// The index of a buffer with these bytes.
    uint32_t buffer(const Bytes& data, size_t alignment = constant_alignment);
    /// The index of an operator code.
    uint32_t code(Builtin builtin, const std::string& custom, int version);
    /// Null for no text.
    flatbuffers::Offset<flatbuffers::String> text(std::string_view text);

    template <class T> List<T> list(const std::vector<T>& values) {
        expect_room(values.size() * sizeof(T));
        std::string key(1, static_cast<char>(sizeof(T)));
        key.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
        const auto [entry, added] = lists_.try_emplace(std::move(key));
        if (added) {
            entry->second = builder_.CreateVector(values).o;
        }
        return entry->second;
    }
    template <class T> List<T> list_or_null(const std::vector<T>& values) {
        return values.empty() ? List<T>() : list(values);
    }

    [[nodiscard]] const Tables<Buffer>& buffers() const { return buffers_; }
    [[nodiscard]] const Tables<Code>& codes() const { return codes_; }

private:
    /// Every tensor and operator comes by here, so the builder never reaches its own limit.
    void expect_room(size_t bytes) const;

    Builder& builder_;
    Tables<Buffer> buffers_;
    Tables<Code> codes_;
    std::vector<Bytes> stored_; ///< Keeps the keys of `buffer_indices_` alive.
    std::map<std::pair<size_t, std::string_view>, uint32_t> buffer_indices_;
    std::map<std::tuple<Builtin, std::string, int>, uint32_t> code_indices_;
    std::map<std::string, flatbuffers::uoffset_t> lists_;
};

} // namespace carina::file
