// The MAC array takes eight input channels and makes eight outputs at a time, so a shallow layer
// leaves most of it idle. Three exact rewrites move pixels into the depth. Grouping reads several
// input pixels as one and writes several output pixels as one, with zeros for the weights that
// do not meet. Overlapping reads all the columns under the kernel as one pixel; it allows no
// padding, so the columns at the edges stay as they were, in tasks of their own. Stacking writes
// such pixels out first, padding included, which pays before a layer with many outputs.
#include "ethos_u/lowering/sketch/dialect.hpp"
#include "ethos_u/lowering/tuning/tuning.hpp"

#include <algorithm>

namespace carina::ethos_u {
namespace {

/// A rewrite may cost a buffer its bricks, and the weights grow, so it must save this much.
constexpr double worthwhile = 0.85;
constexpr int max_input_depth = 24, max_grouped_depth = 64, max_group = 16;

constexpr int64_t record_bytes = 10;
/// Each further byte of constants must save this many cycles, even where fetching it takes fewer.
constexpr double min_byte_cycles = 2;

bool has_adjacent_pixels(const View& view) {
    return view.stride_x == int64_t{view.shape.c} * size_of(view.type);
}

/// The geometry of a convolution that makes `count` outputs at a time.
std::optional<Window> grouped(Window window, int count) {
    Kernel& kernel = window.kernel;
    View& input = window.input;
    View& output = window.output;
    const int group = count * kernel.stride_x;
    if (input.shape.w % group != 0 || output.shape.w % count != 0 ||
        input.shape.c * group > max_grouped_depth || (count > 1 && !has_adjacent_pixels(output))) {
        return std::nullopt;
    }
    const int last = (count - 1) * kernel.stride_x + kernel.span_x() - 1 - kernel.pad_left;
    kernel.pad_left = divide_up(kernel.pad_left, group);
    kernel.width = kernel.pad_left + last / group + 1;
    kernel.stride_x = kernel.dilation_x = 1;
    for (const auto& [view, factor] : {std::pair(&input, group), {&output, count}}) {
        view->shape.w /= factor;
        view->shape.c *= factor;
        view->stride_x *= factor;
    }
    window.kind = TaskKind::Convolution;
    return output.shape.c <= max_extent ? std::optional(window) : std::nullopt;
}

std::shared_ptr<const Weights> grouped_weights(const Window& old, const Window& window) {
    const Weights& source = *old.weights;
    const int depth = old.input.shape.c;
    Weights weights{window.output.shape.c, source.height, window.kernel.width,
                    window.input.shape.c};
    const int row = weights.width * weights.inputs;
    weights.values.resize(static_cast<size_t>(weights.outputs) * weights.height * row);
    for (int output = 0; output < weights.outputs; ++output) {
        const int channel = output % source.outputs;
        const int first = window.kernel.pad_left * (weights.inputs / depth) - old.kernel.pad_left +
                          output / source.outputs * old.kernel.stride_x;
        auto next =
            source.values.begin() + int64_t{channel} * source.height * source.width * source.inputs;
        for (int tap = 0; tap < source.height * source.width; ++tap, next += source.inputs) {
            const int column = first + tap % source.width * old.kernel.dilation_x;
            std::copy_n(next, source.inputs,
                        weights.values.begin() +
                            (int64_t{output} * weights.height + tap / source.width) * row +
                            int64_t{column} * depth +
                            (old.kind == TaskKind::Depthwise ? channel : 0));
        }
    }
    return std::make_shared<const Weights>(std::move(weights));
}

SketchTask grouped_task(const SketchTask& task, int count) {
    const Window old = window_of(task);
    Window window = grouped(old, count).value();
    window.weights = grouped_weights(old, window);
    SketchTask result = with_window(task, window);
    std::vector<ChannelScale>& channels = result.arithmetic.channels;
    for (int i = 1; i < count; ++i) {
        channels.insert(channels.end(), task.arithmetic.channels.begin(),
                        task.arithmetic.channels.end());
    }
    return result;
}

/// The left edge, the overlapped middle and the right edge; none if there is no middle.
std::vector<SketchTask> overlapped_tasks(const SketchTask& task) {
    const Window window = window_of(task);
    const int step = window.kernel.stride_x;
    const int width = window.output.shape.w;
    const int first = divide_up(window.kernel.pad_left, step);
    const int end =
        width - divide_up(std::max(static_cast<int>(pad_after(window, side_x)), 0), step);
    if (window.kernel.width == 1 || first >= end) {
        return {};
    }
    Window middle = outputs_of(window, side_x, first, end - first);
    if (!can_fold_columns(middle)) {
        return {};
    }
    fold_columns(middle);
    std::vector<SketchTask> tasks{with_window(task, middle)};
    for (const Range edge : {Range{0, first}, Range{end, width}}) {
        if (!edge.empty()) {
            tasks.push_back(with_window(task, outputs_of(window, side_x, edge.begin, edge.size())));
        }
    }
    return tasks;
}

/// A task that stacks the columns under the kernel into `stack`, and one that reads that.
std::vector<SketchTask> stacked_tasks(const SketchTask& task, BufferId stack) {
    const Kernel& kernel = task.kernel;
    const Shape4& input = task.input().shape;
    const int depth = kernel.width * input.c;
    if (task.kind != TaskKind::Convolution || kernel.width == 1 || depth > max_grouped_depth) {
        return {};
    }
    const View stacked =
        dense_view(stack, task.input().type, {input.n, input.h, task.output().shape.w, depth});
    SketchTask stacker{TaskKind::Convolution,
                       task.source,
                       {.width = kernel.width,
                        .stride_x = kernel.stride_x,
                        .dilation_x = kernel.dilation_x,
                        .pad_left = kernel.pad_left},
                       {task.input()},
                       {stacked}};
    Weights picks{depth, 1, kernel.width, input.c,
                  std::vector<int16_t>(static_cast<size_t>(depth) * depth)};
    for (size_t i = 0; i < picks.values.size(); i += static_cast<size_t>(depth) + 1) {
        picks.values[i] = 1;
    }
    stacker.arithmetic.weights = std::make_shared<const Weights>(std::move(picks));
    stacker.arithmetic.channels.resize(static_cast<size_t>(depth));
    stacker.arithmetic.input_zero_point = stacker.arithmetic.output_zero_point =
        task.arithmetic.input_zero_point;

    Weights weights = *task.arithmetic.weights;
    weights.width = 1;
    weights.inputs = depth;
    return {stacker, with_window(task, {TaskKind::Convolution,
                                        {.height = kernel.height,
                                         .stride_y = kernel.stride_y,
                                         .dilation_y = kernel.dilation_y,
                                         .pad_top = kernel.pad_top},
                                        stacked,
                                        task.output(),
                                        std::make_shared<const Weights>(std::move(weights))})};
}

/// About what a task's weights and scales take in the file; zeros take next to nothing.
double constant_bytes(const SketchTask& task) {
    const std::vector<int16_t>& values = task.arithmetic.weights->values;
    return static_cast<double>(std::ssize(values) - std::ranges::count(values, 0) +
                               record_bytes * task.output().shape.c);
}

/// Keeps the cheapest rewrite that it is offered.
class Contest {
public:
    Contest(const Sketch& sketch, const SketchTask& task)
        : sketch_(sketch), bytes_(constant_bytes(task)),
          bar_(worthwhile * cycles_of(*sketch.dialect, task)) {}

    [[nodiscard]] bool could_win(double cycles) const { return cycles < bar_; }

    /// `cycles`: what the rewrite costs beside its tasks.
    void offer(const std::vector<SketchTask>& tasks, double cycles) {
        double bytes = -bytes_;
        for (const SketchTask& task : tasks) {
            cycles += cycles_of(*sketch_.dialect, task);
            bytes += constant_bytes(task);
        }
        cycles += bytes * std::max(min_byte_cycles, sketch_.options.cycles_per_constant_byte);
        if (!tasks.empty() && could_win(cycles)) {
            bar_ = cycles * (1 + worthwhile) / 2;
            winner = tasks;
            is_lean = tasks.size() == 1 && bytes <= 0;
        }
    }

    std::vector<SketchTask> winner;
    bool is_lean = true; ///< The winner needs no more constants or buffers than the task did.

private:
    const Sketch& sketch_;
    double bytes_, bar_;
};

/// The tasks to run instead; none if it is best as it is.
std::vector<SketchTask> folded_tasks(Sketch& sketch, const SketchTask& task) {
    Contest contest(sketch, task);
    std::vector<SketchTask> lean;
    const auto offer = [&](const std::vector<SketchTask>& tasks, double more_cycles = 0) {
        contest.offer(tasks, more_cycles);
        lean = contest.is_lean ? contest.winner : lean;
    };
    for (int count = 1; count <= max_group; ++count) {
        const std::optional<Window> window = grouped(window_of(task), count);
        if (window && sketch.dialect->fits_kernel(*window) &&
            contest.could_win(cycles_of(*sketch.dialect, with_window(task, *window)))) {
            offer({grouped_task(task, count)});
        }
    }
    const BufferId stack{static_cast<int32_t>(sketch.buffers.size())};
    if (!sketch.options.proven_only) {
        // Overlapping pixels come slowly from DRAM, so `stage_inputs` would first copy them.
        const Buffer& input = sketch.buffers[task.input().buffer];
        const int64_t copied = input.tensor && sketch.options.edition >= 4 ? input.size_bytes() : 0;
        offer(overlapped_tasks(task),
              static_cast<double>(copied) * sketch.options.cycles_per_arena_byte);
    }
    offer(stacked_tasks(task, stack));
    if (!contest.is_lean && sketch.lean()) {
        return lean;
    }
    if (!contest.winner.empty() && contest.winner[0].output().buffer == stack) {
        const View& view = contest.winner[0].output();
        sketch.buffers.add({sketch.buffers[task.input().buffer].name, view.type, view.shape});
    }
    return contest.winner;
}

} // namespace

void fold_pixels(Sketch& sketch) {
    std::vector<SketchTask> tasks;
    for (SketchTask& task : sketch.tasks) {
        const bool is_candidate = has_weights(task.kind) &&
                                  task.input().shape.c <= max_input_depth &&
                                  task.input().shape.w > 1 && has_adjacent_pixels(task.input()) &&
                                  task.kernel.upscale == Upscale::None && !task.kernel.repeats_edge;
        std::vector<SketchTask> folded =
            is_candidate ? folded_tasks(sketch, task) : std::vector<SketchTask>{};
        if (folded.empty()) {
            folded.push_back(std::move(task));
        }
        std::ranges::move(folded, std::back_inserter(tasks));
    }
    sketch.tasks = std::move(tasks);
}

} // namespace carina::ethos_u
