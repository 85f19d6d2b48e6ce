// The small values that every stage shares: typed indices, ranges, bytes and element types.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace carina {

enum class TensorId : int32_t {};
enum class OperatorId : int32_t {};
enum class BufferId : int32_t {};
enum class TaskId : int32_t {};
enum class ConstantId : int32_t {};

template <class Id> constexpr size_t index_of(Id id) {
    return static_cast<size_t>(id);
}

/// A vector that only its own kind of index opens: `for (TaskId id : tasks.ids()) tasks[id]`.
template <class Id, class T> struct IdVector : std::vector<T> {
    using std::vector<T>::vector;

    struct Ids {
        int32_t at, count;
        [[nodiscard]] Ids begin() const { return *this; }
        [[nodiscard]] Ids end() const { return {count, count}; }
        Id operator*() const { return Id{at}; }
        void operator++() { ++at; }
        bool operator!=(const Ids& other) const { return at != other.at; }
    };

    T& operator[](Id id) { return std::vector<T>::operator[](index_of(id)); }
    const T& operator[](Id id) const { return std::vector<T>::operator[](index_of(id)); }
    [[nodiscard]] bool contains(Id id) const { return index_of(id) < this->size(); }
    [[nodiscard]] Ids ids() const { return {0, static_cast<int32_t>(this->size())}; }
    Id add(T value) {
        this->push_back(std::move(value));
        return static_cast<Id>(this->size() - 1);
    }
};

/// The half-open interval [begin, end) of rows, channels or steps.
struct Range {
    int begin = 0, end = 0;

    [[nodiscard]] constexpr int size() const { return end - begin; }
    [[nodiscard]] constexpr bool empty() const { return end <= begin; }
    [[nodiscard]] constexpr bool meets(Range other) const {
        return begin < other.end && other.begin < end && !empty() && !other.empty();
    }
    bool operator==(const Range&) const = default;
};

/// For a >= 0 and b > 0.
template <class T> constexpr T divide_up(T a, std::type_identity_t<T> b) {
    return (a + b - 1) / b;
}
template <class T> constexpr T round_up(T a, std::type_identity_t<T> b) {
    return divide_up(a, b) * b;
}

/// Immutable bytes. Copies and slices share one allocation. No alignment is promised.
class Bytes {
public:
    Bytes() = default;
    explicit Bytes(std::vector<uint8_t> bytes);

    [[nodiscard]] Bytes slice(size_t offset, size_t size) const;
    [[nodiscard]] std::span<const uint8_t> span() const { return span_; }
    [[nodiscard]] const uint8_t* data() const { return span_.data(); }
    [[nodiscard]] size_t size() const { return span_.size(); }
    [[nodiscard]] bool empty() const { return span_.empty(); }
    /// The same bytes as characters: a key for maps, or text to write.
    [[nodiscard]] std::string_view text() const;

private:
    std::shared_ptr<const std::vector<uint8_t>> owner_;
    std::span<const uint8_t> span_;
};

/// `Other` is any type whose size is not a fixed number of bytes per element, or that nothing
/// here computes with; only the model's own file format knows more about it.
enum class DataType : uint8_t {
    Int8,
    UInt8,
    Int16,
    UInt16,
    Int32,
    UInt32,
    Int64,
    Float16,
    Float32,
    Float64,
    Bool,
    Other
};

/// Bytes per element; 0 for `Other`.
constexpr int size_of(DataType type) {
    switch (type) {
    case DataType::Int8:
    case DataType::UInt8:
    case DataType::Bool: return 1;
    case DataType::Int16:
    case DataType::UInt16:
    case DataType::Float16: return 2;
    case DataType::Int32:
    case DataType::UInt32:
    case DataType::Float32: return 4;
    case DataType::Int64:
    case DataType::Float64: return 8;
    case DataType::Other: break;
    }
    return 0;
}

/// "int8", "float32" and so on.
std::string_view name_of(DataType type);

} // namespace carina
