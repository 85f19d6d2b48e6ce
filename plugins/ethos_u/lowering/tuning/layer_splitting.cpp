// Attention makes its queries, keys and values in one layer, and then scales the first two. As one
// task, that layer can take neither table, and its whole result stays until the values are used. So
// a convolution whose readers take separate runs of its channels, some through a function, becomes
// one task for each run, with a buffer of its own.
#include "ethos_u/lowering/tuning/tuning.hpp"

namespace carina::ethos_u {
namespace {

/// Each part reads the input again, so there may be few, and none shallower than a brick.
constexpr size_t max_parts = 4;
constexpr int min_part_depth = 16;

/// The channels that a view of 8-bit pixels of that depth reads; all, if it runs across pixels.
Range channels_of(const View& view, int depth) {
    const int64_t first = view.offset % depth;
    int64_t end = first + int64_t{view.shape.c} * size_of(view.type);
    for (const auto& [size, stride] : {std::pair(view.shape.n, view.stride_n),
                                       {view.shape.h, view.stride_y},
                                       {view.shape.w, view.stride_x}}) {
        end += stride % depth == 0 ? 0 : (size - 1) * stride;
    }
    return end <= depth && size_of(view.type) == 1
               ? Range{static_cast<int>(first), static_cast<int>(end)}
               : Range{0, depth};
}

/// The runs of channels that are read together; none if the task should stay whole.
std::vector<Range> parts_of(const Sketch& sketch, const SketchTask& task, const Uses& uses) {
    const View& output = task.output();
    const Buffer& buffer = sketch.buffers[output.buffer];
    const auto is_function = [&](size_t reader) { return !sketch.tasks[reader].function.empty(); };
    if (size_of(output.type) != 1 || !is_private(buffer) || uses.writers.size() != 1 ||
        output != dense_view(output.buffer, output.type, output.shape) ||
        output.shape.elements() != buffer.size_bytes() ||
        std::ranges::none_of(uses.readers, is_function)) {
        return {};
    }
    std::vector<Range> read, parts;
    for (const size_t reader : uses.readers) {
        for (const View& view : sketch.tasks[reader].inputs) {
            if (view.buffer == output.buffer) {
                read.push_back(channels_of(view, output.shape.c));
            }
        }
    }
    std::ranges::sort(read, {}, &Range::begin);
    for (const Range channels : read) {
        if (parts.empty() || !parts.back().meets(channels)) {
            parts.push_back(channels);
        }
        parts.back().end = std::max(parts.back().end, channels.end);
    }
    const bool pays =
        parts.size() > 1 && parts.size() <= max_parts &&
        std::ranges::all_of(parts, [](Range part) { return part.size() >= min_part_depth; });
    return pays ? parts : std::vector<Range>();
}

SketchTask part_of(SketchTask task, Range channels, BufferId buffer) {
    Arithmetic& arithmetic = task.arithmetic;
    const Weights& all = *arithmetic.weights;
    const auto start_of = [&](int channel) {
        return all.values.begin() + std::ssize(all.values) / all.outputs * channel;
    };
    arithmetic.weights = std::make_shared<const Weights>(
        Weights{channels.size(),
                all.height,
                all.width,
                all.inputs,
                {start_of(channels.begin), start_of(channels.end)}});
    arithmetic.channels = {arithmetic.channels.begin() + channels.begin,
                           arithmetic.channels.begin() + channels.end};
    Shape4 shape = task.output().shape;
    shape.c = channels.size();
    task.output() = dense_view(buffer, task.output().type, shape);
    return task;
}

void move_to_part(View& view, int depth, Range channels, BufferId buffer) {
    view.buffer = buffer;
    view.offset = view.offset / depth * channels.size() + view.offset % depth - channels.begin;
    for (int64_t* stride : {&view.stride_n, &view.stride_y, &view.stride_x}) {
        *stride = *stride % depth == 0 ? *stride / depth * channels.size() : *stride;
    }
}

} // namespace

void split_layers(Sketch& sketch) {
    if (sketch.options.edition < 2) {
        return;
    }
    const IdVector<BufferId, Uses> uses = uses_of(sketch);
    std::vector<SketchTask> tasks;
    for (SketchTask& task : sketch.tasks) {
        const std::vector<Range> parts = task.kind == TaskKind::Convolution
                                             ? parts_of(sketch, task, uses[task.output().buffer])
                                             : std::vector<Range>();
        for (const Range channels : parts) {
            const View& whole = task.output();
            const BufferId buffer = sketch.buffers.add(sketch.buffers[whole.buffer]);
            sketch.buffers[buffer].shape =
                tasks.emplace_back(part_of(task, channels, buffer)).output().shape;
            for (const size_t reader : uses[whole.buffer].readers) {
                for (View& view : sketch.tasks[reader].inputs) {
                    if (view.buffer == whole.buffer &&
                        channels_of(view, whole.shape.c).meets(channels)) {
                        move_to_part(view, whole.shape.c, channels, buffer);
                    }
                }
            }
        }
        if (parts.empty()) {
            tasks.push_back(std::move(task));
        }
    }
    sketch.tasks = std::move(tasks);
}

} // namespace carina::ethos_u
