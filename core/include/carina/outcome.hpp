// Choosing between finished schedules.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace carina {

struct Outcome {
    int64_t sram_bytes = 0;
    double cycles = 0;
};

/// A goal gives up this factor of its own measure for the other.
inline constexpr double goal_tolerance = 1.01;

/// Of those within the budget: the smallest within 1% of the fewest cycles, or `for_size` the
/// quickest within 1% of the least SRAM. If none is within it, the smallest.
size_t best_outcome(std::span<const Outcome> outcomes, bool for_size,
                    int64_t budget_bytes = INT64_MAX);

} // namespace carina
