#include <carina/error.hpp>
#include <carina/values.hpp>

#include <array>

namespace carina {

Bytes::Bytes(std::vector<uint8_t> bytes)
    : owner_(std::make_shared<const std::vector<uint8_t>>(std::move(bytes))), span_(*owner_) {}

Bytes Bytes::slice(size_t offset, size_t size) const {
    if (offset > span_.size() || size > span_.size() - offset) {
        throw Error("bytes " + std::to_string(offset) + " to " + std::to_string(offset + size) +
                    " lie outside a buffer of " + std::to_string(span_.size()));
    }
    Bytes part = *this;
    part.span_ = span_.subspan(offset, size);
    return part;
}

std::string_view Bytes::text() const {
    return {reinterpret_cast<const char*>(span_.data()), span_.size()};
}

std::string_view name_of(DataType type) {
    static constexpr std::array<std::string_view, 12> names{
        "int8",  "uint8",   "int16",   "uint16",  "int32", "uint32",
        "int64", "float16", "float32", "float64", "bool",  "other"};
    return names[index_of(type)];
}

} // namespace carina
