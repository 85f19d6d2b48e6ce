// Ranges of bytes.
#pragma once

#include <carina/workload.hpp>

namespace carina {

/// The half-open interval [begin, end) of offsets.
struct ByteRange {
    int64_t begin = 0, end = 0;

    [[nodiscard]] constexpr int64_t size() const { return end - begin; }
    [[nodiscard]] constexpr bool empty() const { return end <= begin; }
    [[nodiscard]] constexpr bool meets(ByteRange other) const {
        return begin < other.end && other.begin < end && !empty() && !other.empty();
    }
    bool operator==(const ByteRange&) const = default;
};

/// From a view's first byte in its buffer to just past its last.
ByteRange hull(const View& view);

} // namespace carina
