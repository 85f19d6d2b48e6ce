// From a Route to a Schedule with real addresses and transfers.
#pragma once

#include "fastest_cuts.hpp"

namespace carina::cascade {

struct Finalist {
    Schedule schedule;
    int64_t sram_bytes = INT64_MAX;
};

/// Its size is over `limit_bytes` if the allocator or the real size of the weights does not bear
/// out the route's count.
Finalist realise(const Route& route, int64_t limit_bytes);

/// The quickest of the finalists within 1% of the least size, by the judging model.
Finalist smallest_of(Problem& problem, std::vector<Finalist> finalists);
/// The smallest of the finalists within 1% of the fewest cycles.
Finalist quickest_of(Problem& problem, std::vector<Finalist> finalists);

inline constexpr double tolerance = 1.01;

} // namespace carina::cascade
