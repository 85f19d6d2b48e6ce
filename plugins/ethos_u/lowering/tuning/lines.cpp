// One-dimensional layers and the batches of fully connected ones are a single line of pixels. As
// a row it cannot be striped; as a column it leaves half of each wide micro-block empty. Tasks
// that share such lines are laid out together, so that their buffers have one shape: folded into
// short rows if none of them has a window, and else as a row or a column.
#include "ethos_u/lowering/sketch/dialect.hpp"
#include "ethos_u/lowering/sketch/strided.hpp"
#include "ethos_u/lowering/tuning/tuning.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace carina::ethos_u {
namespace {

/// What being able to stripe a line is worth, as a share of its cycles.
constexpr double striping_worth = 0.05;

constexpr std::array fold_widths{8, 4, 2, 6, 10, 14, 3, 5, 7};
constexpr int as_row = 0, as_column = 1; ///< Beside the widths to which a line can be folded.

bool is_row(const SketchTask& task) {
    return is_trivial(window_of(task), side_y);
}

bool is_line(const SketchTask& task) {
    if (!task.on_npu() || task.kind == TaskKind::Other || task.kernel.upscale != Upscale::None ||
        task.kernel.repeats_edge) {
        return false;
    }
    return is_row(task) != is_trivial(window_of(task), side_x);
}

int length_of(const View& view) {
    return view.shape.h * view.shape.w;
}

View folded(View row, int width) {
    if (row.shape.w > 1) {
        row.shape.h = row.shape.w / width;
        row.shape.w = width;
        row.stride_y = row.stride_x * width;
    }
    return row;
}

/// The geometry of a line in one of the layouts. Its weights need no change.
std::optional<Window> laid_out(const SketchTask& task, int layout) {
    Window window{task.kind, task.kernel, task.input(), task.output()};
    if (is_row(task) == (layout == as_column)) {
        window = transposed(window);
    }
    if (layout > as_column) {
        if (!is_pointwise(task) || length_of(task.output()) % layout != 0) {
            return std::nullopt;
        }
        window.input = folded(window.input, layout);
        window.output = folded(window.output, layout);
    }
    return window;
}

void lay_out(SketchTask& task, int layout) {
    Window window = laid_out(task, layout).value();
    if (task.inputs.size() > 1) {
        View& second = task.inputs[1];
        second = is_row(task) == (layout == as_column) ? transposed(second) : second;
        second = layout > as_column ? folded(second, layout) : second;
    }
    window.weights = task.arithmetic.weights;
    if (window.weights && window.weights->height != window.kernel.height) {
        Weights turned = *window.weights;
        std::swap(turned.height, turned.width);
        window.weights = std::make_shared<const Weights>(std::move(turned));
    }
    task = with_window(std::move(task), window);
}

/// A block has twice as many columns as rows, and each block reads all the weights. If they cannot
/// be staged, a column then waits twice as long for them as a row does.
bool waits_for_weights(const Sketch& sketch, const std::vector<size_t>& group) {
    constexpr int block_rows = 32;
    double fetching = 0;
    double working = 0;
    for (const size_t index : group) {
        const SketchTask& task = sketch.tasks[index];
        const int blocks = divide_up(length_of(task.output()), block_rows);
        if (task.arithmetic.weights && blocks > 1 && !is_pointwise(task)) {
            fetching += static_cast<double>(task.arithmetic.weights->values.size()) * blocks *
                        sketch.options.cycles_per_constant_byte;
        }
        working += cycles_of(*sketch.dialect, task);
    }
    return sketch.options.edition >= 3 && fetching > working;
}

std::optional<double> cost_of(const Sketch& sketch, const std::vector<size_t>& group, int layout) {
    double cycles = 0;
    for (const size_t index : group) {
        SketchTask task = sketch.tasks[index];
        const std::optional<Window> window = laid_out(task, layout);
        if (!window || !sketch.dialect->fits_kernel(*window)) {
            return std::nullopt;
        }
        cycles += cycles_of(*sketch.dialect, with_window(std::move(task), *window));
    }
    const double worth =
        layout == as_row && waits_for_weights(sketch, group) ? -striping_worth : striping_worth;
    return layout == as_row ? cycles * (1 + worth) : cycles;
}

std::optional<int> cheapest(const Sketch& sketch, const std::vector<size_t>& group,
                            std::span<const int> layouts) {
    std::optional<int> best;
    double least = 0;
    for (const int layout : layouts) {
        const std::optional<double> cost = cost_of(sketch, group, layout);
        if (cost && (!best || *cost < least)) {
            best = layout;
            least = *cost;
        }
    }
    return best;
}

/// Whether the group could gain much SRAM from stripes.
bool is_large(const Sketch& sketch, const std::vector<size_t>& group) {
    return group.size() > 1 && std::ranges::any_of(group, [&](size_t line) {
               return sketch.tasks[line].output().shape.elements() >= min_striped_elements;
           });
}

/// The lines, grouped by the buffers through which they pass more than one pixel.
std::map<size_t, std::vector<size_t>> groups_of(const Sketch& sketch) {
    std::vector<size_t> leaders(sketch.buffers.size());
    std::iota(leaders.begin(), leaders.end(), 0);
    const auto leader = [&](BufferId buffer) {
        size_t at = index_of(buffer);
        while (leaders[at] != at) {
            at = leaders[at] = leaders[leaders[at]];
        }
        return at;
    };
    std::vector<size_t> lines;
    for (size_t i = 0; i < sketch.tasks.size(); ++i) {
        if (is_line(sketch.tasks[i])) {
            lines.push_back(i);
        }
    }
    const auto anchor = [&](size_t line) {
        const SketchTask& task = sketch.tasks[line];
        return leader((length_of(task.output()) > 1 ? task.output() : task.input()).buffer);
    };
    for (const size_t line : lines) {
        for (const View& input : sketch.tasks[line].inputs) {
            if (length_of(input) > 1 && sketch.buffers[input.buffer].role != BufferRole::Constant) {
                leaders[leader(input.buffer)] = anchor(line);
            }
        }
    }
    std::map<size_t, std::vector<size_t>> groups;
    for (const size_t line : lines) {
        groups[anchor(line)].push_back(line);
    }
    return groups;
}

} // namespace

void arrange_lines(Sketch& sketch) {
    std::vector<int> layouts(fold_widths.begin(), fold_widths.end());
    layouts.insert(layouts.end(), {as_column, as_row});
    for (const auto& [leader, group] : groups_of(sketch)) {
        std::optional<int> best = cheapest(sketch, group, layouts);
        const std::optional<int> striped =
            best == as_row ? cheapest(sketch, group, std::span(layouts).first(layouts.size() - 1))
                           : best;
        if (striped && striped != best && is_large(sketch, group) && sketch.lean()) {
            best = striped;
        }
        for (size_t i = 0; best && i < group.size(); ++i) {
            lay_out(sketch.tasks[group[i]], *best);
        }
    }
}

} // namespace carina::ethos_u
