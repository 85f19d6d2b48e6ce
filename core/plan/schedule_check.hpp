// The rules that a Schedule must keep, as far as they can be seen without expanding it.
#pragma once

#include "plan/usage.hpp"

namespace carina {

std::string_view refuse_grouping(const Usage& usage, TaskId task);
std::string_view refuse_cache(const Usage& usage, const Order& order, BufferId buffer);

/// Throws `ScheduleError` if the task must be alone in its group.
void check_grouping(const Usage& usage, TaskId task);

/// Throws `ScheduleError` unless there is one choice for each task and buffer.
void check_choice_counts(const Usage& usage, const Schedule& choices);

/// Throws `ScheduleError`, which names the rule.
Order check_schedule(const Usage& usage, const Schedule& schedule);

} // namespace carina
