#include "plan/usage.hpp"

namespace carina {
namespace {

Touch touch_of(const Workload& workload, TaskId id, const View& view, bool writes) {
    const Task& task = workload.tasks[id];
    const Buffer& buffer = workload.buffers[view.buffer];
    Touch touch{.task = id,
                .view = &view,
                .writes = writes,
                .follows = follows_rows(view, buffer),
                .rows = rows_spanned(workload, view, {0, view.shape.h}),
                .is_cut = task.row_granule > 0 && view.shape.h > 1};
    if (task.on_npu() && !writes) {
        const AxisRule rule = rule_of(task, static_cast<size_t>(&view - task.inputs.data())).rows;
        touch.reads = rule.along == ViewAxis::Rows ? rule : whole_axis(view.shape.h);
    }
    if (touch.follows && view.shape.h > 1) {
        touch.row_step = static_cast<int>(view.stride_y / buffer.row_bytes());
    }
    return touch;
}

/// Only state is ever rewritten, so only there can a write depend on anything.
void add_predecessors(Usage& usage, const Touch& touch) {
    const Buffer& buffer = usage.workload.buffers[touch.view->buffer];
    if (touch.writes && buffer.role != BufferRole::State) {
        return;
    }
    for (const Touch& earlier : usage.of_buffer[touch.view->buffer]) {
        if ((earlier.writes || touch.writes) && earlier.task != touch.task &&
            may_overlap(*earlier.view, *touch.view, buffer)) {
            usage.predecessors[touch.task].push_back(earlier.task);
        }
    }
}

} // namespace

Usage::Usage(const PlanInputs& inputs)
    : workload(inputs.workload), target(inputs.target), limits(inputs.limits), spaces(inputs),
      of_task(workload.tasks.size()), of_buffer(workload.buffers.size()),
      users(workload.buffers.size()), predecessors(workload.tasks.size()) {
    for (const Buffer& buffer : workload.buffers) {
        const bool is_private = buffer.role == BufferRole::Temporary && !buffer.tensor;
        may_be_ring.push_back(is_private && buffer.may_be_ring ? 1 : 0);
    }
    std::optional<TaskId> last_on_cpu;
    for (const TaskId id : workload.tasks.ids()) {
        const Task& task = workload.tasks[id];
        for (const auto* views : {&task.inputs, &task.outputs}) {
            for (const View& view : *views) {
                if (workload.buffers[view.buffer].role != BufferRole::Constant) {
                    of_task[id].push_back(touch_of(workload, id, view, views == &task.outputs));
                }
            }
        }
        for (const Touch& touch : of_task[id]) {
            const BufferId buffer = touch.view->buffer;
            add_predecessors(*this, touch);
            of_buffer[buffer].push_back(touch);
            if (!touch.follows) {
                may_be_ring[buffer] = 0;
            }
            if (users[buffer].empty() || users[buffer].back() != id) {
                users[buffer].push_back(id);
            }
        }
        std::vector<TaskId>& before = predecessors[id];
        if (!task.on_npu()) {
            if (last_on_cpu) {
                before.push_back(*last_on_cpu);
            }
            last_on_cpu = id;
        }
        std::ranges::sort(before);
        before.erase(std::unique(before.begin(), before.end()), before.end());
    }
}

Range rows_spanned(const Workload& workload, const View& view, Range rows) {
    Shape4 size = view.shape;
    size.h = rows.size();
    const ByteRange bytes = hull(sub_view(view, {0, rows.begin, 0, 0}, size));
    const int64_t row = workload.buffers[view.buffer].row_bytes();
    return {static_cast<int>(bytes.begin / row), static_cast<int>(divide_up(bytes.end, row))};
}

int64_t row_bytes_of(const Usage& usage, BufferId buffer, Layout layout) {
    const Buffer& b = usage.workload.buffers[buffer];
    const int depth =
        layout == Layout::Bricks ? round_up(b.shape.c, usage.target.chip.brick_depth) : b.shape.c;
    return int64_t{b.shape.w} * depth * size_of(b.type);
}

int64_t whole_bytes_of(const Usage& usage, const Schedule& choices, BufferId buffer) {
    const int64_t row = row_bytes_of(usage, buffer, layout_of(usage, choices, buffer));
    return round_up(row * usage.workload.buffers[buffer].rows(), usage.target.chip.alignment_bytes);
}

int stripe_rows_of(const Task& task, const TaskChoice& choice) {
    const int height = task.on_npu() ? task.output().shape.h : 1;
    if (task.row_granule == 0 || choice.stripe_rows <= 0 || choice.stripe_rows >= height) {
        return height;
    }
    return std::min(height, round_up(choice.stripe_rows, task.row_granule));
}

int slice_depth_of(const Task& task, const TaskChoice& choice) {
    const int depth = task.output().shape.c;
    if (task.depth_granule == 0 || choice.slice_depth <= 0 || choice.slice_depth >= depth) {
        return depth;
    }
    return std::min(depth, round_up(choice.slice_depth, task.depth_granule));
}

Load load_of(const Usage& usage, const Schedule& choices, TaskId task, ConstantRole role,
             int slice) {
    const TaskChoice& choice = choices.tasks[task];
    if (const auto& layers = usage.limits.resident_layers;
        !layers.empty() && layers[usage.workload.tasks[task].source] != 0) {
        return {role, slice, LoadMode::Resident};
    }
    for (const Load& load : choice.loads) {
        if (load.role == role && load.slice == slice) {
            return load;
        }
    }
    // A table is read once, unless other tasks destroy it between the stripes.
    const bool read_once =
        role == ConstantRole::Table && (usage.target.chip.keeps_tables || choice.stripe_rows == 0);
    return {role, slice, choice.staged && !read_once ? LoadMode::Staged : LoadMode::Direct};
}

} // namespace carina
