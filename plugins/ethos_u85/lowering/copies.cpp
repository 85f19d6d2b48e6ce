// Copies that turn or reverse as they write. The input's channels and the output's are then two
// loops of the copy, and the task calls the second its columns. Any other axis is only a stride, so
// this one way of transposing serves for all.
#include "ethos_u/lowering/tuning/tuning.hpp"
#include "ethos_u85/lowering/lowering.hpp"

namespace carina::ethos_u85 {
namespace {

/// Fewer channels leave over half of the output unit idle, so loops are joined to lengthen them.
constexpr int least_depth = 8;

bool is_reversed(const View& view, const Side& side) {
    return view.shape.*side.size > 1 && view.*side.stride < 0;
}

/// Pools and convolutions can run backwards along one axis, unless they turn their output too.
bool may_reverse(const SketchTask& task) {
    const View& output = task.output();
    const int axes = (is_reversed(output, side_y) ? 1 : 0) + (is_reversed(output, side_x) ? 1 : 0);
    return axes <= (task.kind == TaskKind::Other || is_elementwise(task.kind) ? 0 : 1);
}

View new_buffer_like(Sketch& sketch, const View& view) {
    const BufferId id =
        sketch.buffers.add({sketch.buffers[view.buffer].name, view.type, view.shape});
    return dense_view(id, view.type, view.shape);
}

/// Makes `task` write to a new buffer, and returns a copy from there to where it wrote before.
SketchTask copy_after(Sketch& sketch, SketchTask& task) {
    const View output = std::exchange(task.output(), new_buffer_like(sketch, task.output()));
    return {TaskKind::MaxPool, task.source, {}, {task.output()}, {output}};
}

/// Without indices, Vela's transfers never have strides. So a scatter keeps its rows by a dense
/// one.
void add_proven_scatter(Sketch& sketch, SketchTask task, std::vector<SketchTask>& tasks) {
    const auto is_dense = [](const View& view) {
        return view.shape.w == 1 || view.stride_x == int64_t{view.shape.c} * size_of(view.type);
    };
    if (!is_dense(task.input())) {
        const View rows = std::exchange(task.inputs[0], new_buffer_like(sketch, task.input()));
        tasks.push_back({TaskKind::MaxPool, task.source, {}, {rows}, {task.input()}});
    }
    const std::optional<SketchTask> after =
        is_dense(task.output()) ? std::nullopt : std::optional(copy_after(sketch, task));
    tasks.push_back(std::move(task));
    if (after) {
        tasks.push_back(*after);
    }
}

void add_legal(Sketch& sketch, SketchTask task, std::vector<SketchTask>& tasks) {
    const DataType type = task.output().type;
    const Bounds clamp = clamp_of(type, task.arithmetic);
    const bool clamps_curve = task.arithmetic.curve != Curve::None && clamp != bounds_of(type);
    if (!clamps_curve && may_reverse(task)) {
        tasks.push_back(std::move(task));
        return;
    }
    SketchTask copy = copy_after(sketch, task);
    if (clamps_curve) { // An addition of 0, which can join the chain.
        copy.kind = TaskKind::Add;
        copy.arithmetic.scalar = 0;
        copy.arithmetic.clamp_min = std::exchange(task.arithmetic.clamp_min, INT32_MIN);
        copy.arithmetic.clamp_max = std::exchange(task.arithmetic.clamp_max, INT32_MAX);
    } else if (task.kind != TaskKind::Other && !is_elementwise(task.kind)) { // Each does one axis.
        task.output() =
            part_of(task.output(), side_y, task.output().shape.h - 1, task.output().shape.h, -1);
        copy.output() =
            part_of(copy.output(), side_y, copy.output().shape.h - 1, copy.output().shape.h, -1);
    }
    tasks.push_back(std::move(task));
    add_legal(sketch, std::move(copy), tasks);
}

} // namespace

bool emit_turning_copy(Builder& builder, Nest nest) {
    const int element = size_of(nest.to.type);
    const auto is_read_run = [&](const Loop& loop) { return loop.from == element; };
    const auto is_written_run = [&](const Loop& loop) { return std::abs(loop.to) == element; };
    if (std::ranges::any_of(nest.loops, [&](const Loop& loop) {
            return loop.size < least_depth && is_read_run(loop);
        })) {
        join_loops(nest);
    }
    Nest joined = nest;
    join_loops(joined);
    nest = nest.loops.size() > 3 ? joined : nest; // As `for_each_part` would.
    if (element > 4 ||
        std::ranges::any_of(nest.loops, [](const Loop& loop) { return loop.size > max_extent; })) {
        return false;
    }
    nest.from.type = nest.to.type =
        std::array{DataType::Int8, DataType::Int16, DataType::Int32}[element / 2];
    const Loop read = take_loop(nest, is_read_run);
    if (read.to == -element) {
        nest.to.offset += read.to * (read.size - 1);
        nest.from.shape.c = nest.to.shape.c = read.size;
        for_each_part(std::move(nest), 3, [&](const View& from, const View& to) {
            builder.emit(TaskKind::Other, {}, {from}, to,
                         varied({}, {.opcode = code::Pool::Max, .reverses_depth = true}));
        });
        return true;
    }
    const Loop written = take_loop(nest, is_written_run);
    if (read.size == 1 || written.to != element) {
        return false;
    }
    for_each_part(std::move(nest), 2, [&](View from, View to) {
        from = transposed(from); // Its loop along x becomes the rows.
        to = transposed(to);
        from.shape.w = to.shape.c = written.size;
        from.shape.c = to.shape.w = read.size;
        from.stride_x = written.from;
        to.stride_x = read.to;
        builder.emit(TaskKind::Other, {}, {from}, to,
                     varied({}, {.opcode = code::Pool::Max, .transposes = true}));
    });
    return true;
}

void split_illegal_tasks(Sketch& sketch) {
    std::vector<SketchTask> tasks;
    tasks.reserve(sketch.tasks.size());
    for (SketchTask& task : sketch.tasks) {
        if (sketch.options.proven_only &&
            detail_of(task.arithmetic).indexing == Variant::Indexing::Scatter) {
            add_proven_scatter(sketch, std::move(task), tasks);
        } else if (task.on_npu()) {
            add_legal(sketch, std::move(task), tasks);
        } else {
            tasks.push_back(std::move(task));
        }
    }
    sketch.tasks = std::move(tasks);
}

} // namespace carina::ethos_u85
