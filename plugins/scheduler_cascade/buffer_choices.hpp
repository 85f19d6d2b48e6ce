// Each buffer's layout and memory, chosen before the cuts are.
#pragma once

#include "features.hpp"

#include <carina/scheduler.hpp>

namespace carina::cascade {

/// Bricks pad the depth, which costs SRAM, so they must save this share of the cycles of the
/// buffer's readers and writers. It is a tuned threshold, not a fact of the hardware.
inline constexpr double least_brick_saving = 0.005;

/// The baseline, with every buffer in the layout that needs the least memory.
Schedule smallest_layouts(const Problem& problem, const Features& features);

/// Gives a buffer its other layout wherever that makes its tasks quicker.
Schedule fastest_layouts(Problem& problem, Schedule choices);

/// Ranks the buffers for a place in the cache: one that many tasks touch in a short life comes
/// first. A buffer counts against the cache only at the cuts that it spans, since between them it
/// may become a ring.
std::vector<CacheBid> cache_bids(const Problem& problem, const Order& order);

/// The cycles of the tasks that touch `buffer`.
double users_cycles(Problem& problem, BufferId buffer, const Schedule& choices);

} // namespace carina::cascade
