// Strips, as a function from one Workload to another. All the rest of planning counts in rows.
#pragma once

#include "plan/storage.hpp"

namespace carina {

/// A Workload with strips, and where in the uncut one each of its parts lies. Buffers keep their
/// ids: one that is cut stands for its first strip, and the others come after all the old ones.
struct CutWorkload {
    Workload workload;
    IdVector<TaskId, TaskId> whole_tasks;
    IdVector<BufferId, BufferId> whole_buffers;
    IdVector<BufferId, Shape4> origins; ///< The first row and column of each in its whole buffer.
};

/// Throws `ScheduleError` for a broken rule.
CutWorkload cut_into_strips(const Usage& usage, const std::vector<Strips>& strips);

/// See `Problem::strip_bytes`; `storage` is that of the tasks as one uncut group.
std::optional<int64_t> strip_bytes(const Usage& usage, const Order& order, Range positions,
                                   const std::vector<Storage>& storage, Tiling tiling);

/// The replay cannot see a copy that reads the wrong pixels. So this traces each row and column
/// that a copy makes back to its sources, and throws `Error` unless they are those of the whole
/// task.
void verify_strips(const Workload& whole, const CutWorkload& cut);

} // namespace carina
