// Each buffer's layout and memory, chosen before the cuts are.
#pragma once

#include "features.hpp"

#include <carina/scheduler.hpp>

namespace carina::cascade {

/// The baseline, with every buffer in the layout that needs the least memory.
Schedule lean_choices(const Problem& problem, const Features& features);

/// Gives a buffer its other layout wherever that makes its tasks quicker.
Schedule quick_choices(Problem& problem, Schedule lean);

/// Puts all buffers that can be in the cache there, but for those that must go for no position to
/// hold more than `most_bytes`.
void fill_cache(const Problem& problem, const Order& order, int64_t most_bytes, Schedule& choices);

/// The cycles of the tasks that touch `buffer`.
double users_cycles(Problem& problem, BufferId buffer, const Schedule& choices);

} // namespace carina::cascade
