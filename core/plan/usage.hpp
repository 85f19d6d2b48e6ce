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
    Range rows;          ///< Of the buffer, over the whole task.
    bool is_cut = false; ///< A stripe may touch fewer than all of those.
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

/// The buffer's rows from the first byte of those rows of the view to their last.
Range rows_spanned(const Workload& workload, const View& view, Range rows);

/// The rows of its buffer that `touch` covers while its task makes `output_rows`.
inline Range rows_touched(const Usage& usage, const Touch& touch, Range output_rows) {
    if (!touch.is_cut) {
        return touch.rows;
    }
    const Range rows = touch.reads.inputs_for(output_rows, touch.view->shape.h);
    return touch.follows ? Range{touch.rows.begin + rows.begin * touch.row_step,
                                 touch.rows.begin + (rows.end - 1) * touch.row_step + 1}
                         : rows_spanned(usage.workload, *touch.view, rows);
}

inline Range hull(Range a, Range b) {
    return a.empty()   ? b
           : b.empty() ? a
                       : Range{std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

// A Schedule's choices, with the defaults applied.
inline Memory memory_of(const Usage& usage, const Schedule& choices, BufferId buffer) {
    return usage.workload.buffers[buffer].role == BufferRole::Constant
               ? Memory::Constants
               : choices.buffers[buffer].memory.value_or(Memory::Arena);
}
/// Whether the buffer has a region to itself and its like, so that no search counts it.
inline bool lies_apart(const Usage& usage, BufferId buffer) {
    const std::optional<RegionAddress>& home = usage.spaces.homes[buffer];
    return home && home->region != usage.spaces.reused_region;
}
inline Layout layout_of(const Usage& usage, const Schedule& choices, BufferId buffer) {
    if (const std::optional<Layout> chosen = choices.buffers[buffer].layout) {
        return *chosen;
    }
    const Buffer& b = usage.workload.buffers[buffer];
    return b.may_be_bricks && b.shape.c % usage.target.chip.brick_depth == 0 ? Layout::Bricks
                                                                             : Layout::Dense;
}
int64_t row_bytes_of(const Usage& usage, BufferId buffer, Layout layout);
int64_t whole_bytes_of(const Usage& usage, const Schedule& choices, BufferId buffer);
int stripe_rows_of(const Task& task, const TaskChoice& choice);
int slice_depth_of(const Task& task, const TaskChoice& choice);
Load load_of(const Usage& usage, const Schedule& choices, TaskId task, ConstantRole role,
             int slice);

} // namespace carina
