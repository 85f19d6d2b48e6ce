// From a Route to a Schedule with real addresses and transfers.
#pragma once

#include "fastest_cuts.hpp"

namespace carina::cascade {

/// A whole Schedule, allocated, that competes to be the scheduler's answer.
struct Finalist {
    Schedule schedule;
    int64_t sram_bytes = INT64_MAX;
    double cycles = 0; ///< By the judging model, once it has been asked.
};

/// Its size is over `limit_bytes` if the allocator or the real size of the weights does not bear
/// out the route's count.
Finalist make_finalist(const Route& route, int64_t limit_bytes);

/// A goal gives up this factor of its own measure for the other. Users are promised the 1%.
inline constexpr double goal_tolerance = 1.01;

/// Of those within the budget: the smallest within 1% of the fewest cycles, or `for_size` the
/// quickest within 1% of the least SRAM. If none is within it, the smallest.
Schedule best_of(std::vector<Finalist> finalists, bool for_size, int64_t budget_bytes);

} // namespace carina::cascade
