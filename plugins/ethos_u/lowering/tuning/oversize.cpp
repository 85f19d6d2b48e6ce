// Sizes are 16-bit fields, so a longer axis is made in several tasks.
#include "ethos_u/lowering/sketch/strided.hpp"
#include "ethos_u/lowering/sketch/window.hpp"
#include "ethos_u/lowering/tuning/tuning.hpp"

#include <algorithm>

namespace carina::ethos_u {
namespace {

SketchTask spatial_part(SketchTask task, const Side& side, Range outputs) {
    const int size = task.input().shape.*side.size;
    const Reach reach = (side.is_y() ? reach_y : reach_x)(task.kernel, size, outputs);
    task.input() = part_of(task.input(), side, reach.input.begin, reach.input.size());
    task.kernel.*side.pad = reach.pad_before;
    if (task.inputs.size() > 1 && task.inputs[1].shape.*side.size > 1) {
        task.inputs[1] = part_of(task.inputs[1], side, outputs.begin, outputs.size());
    }
    task.output() = part_of(task.output(), side, outputs.begin, outputs.size());
    return task;
}

SketchTask depth_part(SketchTask task, Range channels) {
    const auto narrow = [&](View& view) {
        view.offset += int64_t{channels.begin} * size_of(view.type);
        view.shape.c = channels.size();
    };
    narrow(task.output());
    for (View& input : task.inputs) {
        if (task.kind != TaskKind::Convolution && input.shape.c > 1) {
            narrow(input);
        }
    }
    if (Arithmetic& arithmetic = task.arithmetic; arithmetic.weights) {
        const Weights& all = *arithmetic.weights;
        const int64_t each = int64_t{all.height} * all.width * all.inputs;
        arithmetic.weights =
            std::make_shared<const Weights>(Weights{channels.size(),
                                                    all.height,
                                                    all.width,
                                                    all.inputs,
                                                    {all.values.begin() + channels.begin * each,
                                                     all.values.begin() + channels.end * each}});
        arithmetic.channels = {arithmetic.channels.begin() + channels.begin,
                               arithmetic.channels.begin() + channels.end};
    }
    return task;
}

void add_parts(SketchTask task, std::vector<SketchTask>& tasks) {
    for (const Side& side : {side_y, side_x}) {
        const int count = task.output().shape.*side.size;
        if (count > 1 && std::max(count, task.input().shape.*side.size) > max_extent) {
            const int half = round_up(count / 2, count > 2 ? 2 : 1); // Even, for upscaling.
            add_parts(spatial_part(task, side, {0, half}), tasks);
            add_parts(spatial_part(task, side, {half, count}), tasks);
            return;
        }
    }
    const int depth = task.output().shape.c;
    if (depth <= max_extent) {
        tasks.push_back(std::move(task));
        return;
    }
    for (int first = 0; first < depth; first += max_extent) {
        tasks.push_back(depth_part(task, {first, std::min(first + max_extent, depth)}));
    }
}

} // namespace

void cut_oversized(Sketch& sketch) {
    std::vector<SketchTask> tasks;
    tasks.reserve(sketch.tasks.size());
    for (SketchTask& task : sketch.tasks) {
        if (task.on_npu() && task.kind != TaskKind::Other) {
            add_parts(std::move(task), tasks);
        } else {
            tasks.push_back(std::move(task));
        }
    }
    sketch.tasks = std::move(tasks);
}

} // namespace carina::ethos_u
