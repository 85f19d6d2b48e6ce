// Runs a call's operations one after another, bit for bit. It refuses any operation whose result
// no reference states; races between operations are for the checker to find.
#pragma once

#include "ethos_u/instruments/components.hpp"

namespace carina::ethos_u::decoded {

/// `arena` is the whole model's. `observations` may be null.
void simulate(const Call& call, std::span<uint8_t> arena, Observations* observations = nullptr);

/// See `Simulator::follow_stores`. It refuses what `simulate` refuses before it computes.
std::vector<JobStores> follow_stores(const Call& call, std::span<const int32_t> layers);

} // namespace carina::ethos_u::decoded
