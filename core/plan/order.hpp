// Orders of tasks.
#pragma once

#include "plan/usage.hpp"

namespace carina {

/// Throws `ScheduleError` unless `tasks` has every task once, each after its predecessors.
Order make_order(const Usage& usage, std::vector<TaskId> tasks);

} // namespace carina
