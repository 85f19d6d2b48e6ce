// The values to which a task's output is clamped.
#pragma once

#include "ethos_u/arithmetic.hpp"

#include <algorithm>

namespace carina::ethos_u {

struct ValueRange {
    int lowest = 0, highest = 0;

    bool operator==(const ValueRange&) const = default;
};

/// The widest clamp. A 32-bit output ignores it, unless it indexes a table.
inline ValueRange output_range(const Task& task) {
    switch (task.output().type) {
    case DataType::UInt8: return {0, UINT8_MAX};
    case DataType::Int8: return {INT8_MIN, INT8_MAX};
    case DataType::UInt16: return {0, UINT16_MAX};
    case DataType::Int16: return {INT16_MIN, INT16_MAX};
    default:
        return arithmetic_of(task).table.empty() ? ValueRange{INT16_MIN, INT16_MAX}
                                                 : ValueRange{INT8_MIN, INT8_MAX};
    }
}

inline ValueRange clamp_of(const Task& task) {
    const auto [lowest, highest] = output_range(task);
    const Arithmetic& arithmetic = arithmetic_of(task);
    return {std::clamp(arithmetic.clamp_min, lowest, highest),
            std::clamp(arithmetic.clamp_max, lowest, highest)};
}

} // namespace carina::ethos_u
