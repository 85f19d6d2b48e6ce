// Orders of tasks.
#pragma once

#include "plan/usage.hpp"

namespace carina {

/// The Workload's order, changed only so as to switch seldom between the NPU and the CPU.
std::vector<TaskId> order_with_few_switches(const Usage& usage);

/// Throws `ScheduleError` unless `tasks` has every task once, each after its predecessors.
Order make_order(const Usage& usage, std::vector<TaskId> tasks);

} // namespace carina
