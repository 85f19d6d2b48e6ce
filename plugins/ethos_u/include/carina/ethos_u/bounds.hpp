// The values that a type holds, and those to which a task's output is clamped.
#pragma once

#include <carina/ethos_u/arithmetic.hpp>

namespace carina::ethos_u {

/// Stored values from `min` to `max`, both included.
struct Bounds {
    int min = 0, max = 0;

    [[nodiscard]] constexpr int clamp(int64_t value) const {
        return value < min ? min : value > max ? max : static_cast<int>(value);
    }
    bool operator==(const Bounds&) const = default;
};

/// Of an 8 or 16-bit type; int32's for any other.
constexpr Bounds bounds_of(DataType type) {
    switch (type) {
    case DataType::Int8: return {INT8_MIN, INT8_MAX};
    case DataType::UInt8: return {0, UINT8_MAX};
    case DataType::Int16: return {INT16_MIN, INT16_MAX};
    case DataType::UInt16: return {0, UINT16_MAX};
    default: return {INT32_MIN, INT32_MAX};
    }
}

/// The widest clamp that the registers hold. A 32-bit output ignores it, unless it indexes a table.
inline Bounds widest_clamp(DataType output, const Arithmetic& arithmetic) {
    const DataType for_words = arithmetic.table.empty() ? DataType::Int16 : DataType::Int8;
    return bounds_of(size_of(output) > 2 ? for_words : output);
}

inline Bounds clamp_of(DataType output, const Arithmetic& arithmetic) {
    const Bounds widest = widest_clamp(output, arithmetic);
    return {widest.clamp(arithmetic.clamp_min), widest.clamp(arithmetic.clamp_max)};
}

} // namespace carina::ethos_u
