// Who touches what: the facts about a Workload that hold in every schedule.
#pragma once

#include "plan/spaces.hpp"

#include <carina/byte_range.hpp>

#include <algorithm>

namespace carina {

/// One operand of one task.
struct Touch {
    TaskId task{};
    const View* view = nullptr;
    bool writes = false;
    AxisRule reads;       ///< The view's rows under each row of the task's output.
    bool follows = false; ///< See `follows_rows`. Its row y is then `rows.begin + y * row_step`.
    int row_step = 1;
    Range rows; ///< Of the buffer, over the whole task.
};

struct Usage {
    explicit Usage(const PlanInputs& inputs);

    const Workload& workload;
    const Target& target;
    const Limits& limits;
    Spaces spaces;
    IdVector<TaskId, std::vector<Touch>> of_task; ///< Inputs, then outputs; no constants.
    IdVector<BufferId, std::vector<Touch>> of_buffer;
    IdVector<BufferId, std::vector<TaskId>> users;
    IdVector<TaskId, std::vector<TaskId>> predecessors; ///< Ascending.
    IdVector<BufferId, uint8_t> may_be_ring;
};

/// The rows of its buffer that `touch` covers while its task makes `output_rows`.
Range rows_touched(const Usage& usage, const Touch& touch, Range output_rows);

inline Range hull(Range a, Range b) {
    return a.empty()   ? b
           : b.empty() ? a
                       : Range{std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

// A Schedule's choices, with the defaults applied.
Memory memory_of(const Usage& usage, const Schedule& choices, BufferId buffer);
/// Whether the buffer has a region to itself and its like, so that no search counts it.
bool lies_apart(const Usage& usage, BufferId buffer);
Layout layout_of(const Usage& usage, const Schedule& choices, BufferId buffer);
int64_t row_bytes_of(const Usage& usage, BufferId buffer, Layout layout);
int64_t whole_bytes_of(const Usage& usage, const Schedule& choices, BufferId buffer);
int stripe_rows_of(const Task& task, const TaskChoice& choice);
int slice_depth_of(const Task& task, const TaskChoice& choice);
Load load_of(const Usage& usage, const Schedule& choices, TaskId task, ConstantRole role,
             int slice);

} // namespace carina
