// From a Route to a Schedule with real addresses and transfers.
#pragma once

#include "fastest_cuts.hpp"

#include <carina/outcome.hpp>

namespace carina::cascade {

struct Finalist {
    Schedule schedule;
    int64_t sram_bytes = INT64_MAX;
};

/// Its size is over `limit_bytes` if the allocator or the real size of the weights does not bear
/// out the route's count.
Finalist realise(const Route& route, int64_t limit_bytes);

/// By the judging model; see `best_outcome`.
Finalist best_of(Problem& problem, std::vector<Finalist> finalists, bool for_size);

} // namespace carina::cascade
