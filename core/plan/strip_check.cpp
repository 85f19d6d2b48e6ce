// It shares no rule with the cutting: it finds each copy's place from its output's bytes, and asks
// `rule_of` what the copy and the whole task read.
#include "plan/strips.hpp"

#include <carina/error.hpp>

namespace carina {
namespace {

struct Pixel {
    int y = 0, x = 0;
};

int64_t offset_of(const View& view, Pixel at) {
    return view.offset + at.y * view.stride_y + at.x * view.stride_x;
}

/// What one output reads along an axis, and how much of its window lies before that.
std::pair<Range, int> window_at(const AxisRule& rule, int output, int size) {
    const Range read = rule.inputs_for({output, output + 1}, size);
    return read.empty() ? std::pair(Range{}, 0)
                        : std::pair(read, read.begin - (output * rule.times + rule.offset));
}

class Tracer {
public:
    Tracer(const Workload& whole, const CutWorkload& cut) : whole_(whole), cut_(cut) {}

    /// Rows and columns are independent, so two of the copy's edges stand for all its pixels.
    [[nodiscard]] bool is_faithful(const Task& copy, const Task& task) const {
        const Shape4 part = copy.output().shape, all = task.output().shape;
        for (Pixel first; first.y + part.h <= all.h; ++first.y) {
            for (first.x = 0; first.x + part.w <= all.w; ++first.x) {
                if (!is_same(copy.output(), {}, task.output(), first)) {
                    continue;
                }
                bool same = true;
                for (int i = 0; same && i < part.h + part.w; ++i) {
                    const Pixel at = i < part.h ? Pixel{i, part.w - 1} : Pixel{0, i - part.h};
                    same = computes_same(copy, at, task, {first.y + at.y, first.x + at.x});
                }
                return same;
            }
        }
        return false;
    }

private:
    [[nodiscard]] bool computes_same(const Task& copy, Pixel at, const Task& task,
                                     Pixel whole) const {
        const auto broadcast = [](const View& view, Pixel pixel) {
            return Pixel{view.shape.h == 1 ? 0 : pixel.y, view.shape.w == 1 ? 0 : pixel.x};
        };
        for (size_t i = 1; i < task.inputs.size(); ++i) {
            if (!is_same(copy.inputs[i], broadcast(copy.inputs[i], at), task.inputs[i],
                         broadcast(task.inputs[i], whole))) {
                return false;
            }
        }
        const View &part = copy.inputs[0], &view = task.inputs[0];
        const InputRule own = rule_of(copy, 0), rule = rule_of(task, 0);
        const auto [rows, above] = window_at(own.rows, at.y, part.shape.h);
        const auto [columns, left] = window_at(own.columns, at.x, part.shape.w);
        const auto [all_rows, all_above] = window_at(rule.rows, whole.y, view.shape.h);
        const auto [all_columns, all_left] = window_at(rule.columns, whole.x, view.shape.w);
        return is_same(copy.output(), at, task.output(), whole) &&
               std::tuple(rows.size(), columns.size(), above, left) ==
                   std::tuple(all_rows.size(), all_columns.size(), all_above, all_left) &&
               (rows.empty() || columns.empty() ||
                (is_same(part, {rows.begin, columns.begin}, view,
                         {all_rows.begin, all_columns.begin}) &&
                 is_same(part, {rows.end - 1, columns.end - 1}, view,
                         {all_rows.end - 1, all_columns.end - 1})));
    }

    /// Whether two pixels start on the same byte of the uncut buffer.
    [[nodiscard]] bool is_same(const View& part, Pixel at, const View& view, Pixel whole) const {
        const Buffer& narrow = cut_.workload.buffers[part.buffer];
        const Shape4 origin = cut_.origins[part.buffer];
        const int64_t offset = offset_of(part, at);
        return cut_.whole_buffers[part.buffer] == view.buffer &&
               (offset / narrow.row_bytes() + origin.h) * whole_.buffers[view.buffer].row_bytes() +
                       offset % narrow.row_bytes() + origin.w * narrow.pixel_bytes() ==
                   offset_of(view, whole);
    }

    const Workload& whole_;
    const CutWorkload& cut_;
};

} // namespace

void verify_strips(const Workload& whole, const CutWorkload& cut) {
    verify_workload(cut.workload);
    const Tracer tracer(whole, cut);
    for (const TaskId id : cut.workload.tasks.ids()) {
        const Task &copy = cut.workload.tasks[id], &task = whole.tasks[cut.whole_tasks[id]];
        if (copy.id != task.id && !tracer.is_faithful(copy, task)) {
            throw Error("task " + copy.id + " does not read the pixels that its whole task does");
        }
    }
}

} // namespace carina
