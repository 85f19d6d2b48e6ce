// Each strip owns an equal share of the series' results, and the need for them is passed backwards.
// Tasks may see one buffer in pixels of different sizes, so a need for columns is counted in bytes
// from the start of a row.
//
// A result is whole, so a strip makes of it only what no earlier one has made. That may be more
// than its share, if a later task of the series reads the result too.
#include "plan/strip_spans.hpp"

#include <set>

namespace carina {
namespace {

int size_along(const View& view, ViewAxis axis) {
    return axis == ViewAxis::Rows ? view.shape.h : view.shape.w;
}

/// Where a view's indices lie along one axis of its buffer: in rows, or in bytes of a row.
struct Line {
    int start = 0, stride = 1, length = 1, size = 1;
    int unit = 1; ///< Of the buffer's own rows or pixels.

    [[nodiscard]] Range places_of(Range indices) const {
        return {start + indices.begin * stride, start + (indices.end - 1) * stride + length};
    }
    [[nodiscard]] Range indices_over(Range places) const {
        if (places.empty() || !places.meets(places_of({0, size}))) {
            return {};
        }
        const int before = places.begin - start - length;
        return {before < 0 ? 0 : before / stride + 1,
                std::min(divide_up(places.end - start, stride), size)};
    }
};

class Series {
public:
    Series(const Usage& usage, std::span<const TaskId> tasks, ViewAxis axis)
        : workload_(usage.workload), tasks_(tasks), axis_(axis), done_(tasks.size()) {
        const std::set<TaskId> members(tasks.begin(), tasks.end());
        for (const TaskId id : tasks) {
            if (!workload_.tasks[id].allows_strips) {
                return;
            }
            const BufferId made = workload_.tasks[id].output().buffer;
            const Buffer& buffer = workload_.buffers[made];
            is_inner_[made] = buffer.role == BufferRole::Temporary && !buffer.tensor &&
                              std::ranges::all_of(usage.users[made], [&](TaskId user) {
                                  return members.contains(user);
                              });
        }
        is_legal_ = std::ranges::all_of(tasks, [&](TaskId id) {
            return std::ranges::all_of(usage.of_task[id],
                                       [&](const Touch& touch) { return is_cuttable(touch); });
        });
    }

    [[nodiscard]] bool is_legal() const { return is_legal_; }

    /// Must be called for each part in turn. Empty if a task would read nothing but padding.
    std::optional<Spans> part(int index, int count) {
        Spans spans{std::vector<Range>(tasks_.size())};
        std::map<BufferId, Range> needed;
        for (size_t i = tasks_.size(); i-- > 0;) {
            const Task& task = workload_.tasks[tasks_[i]];
            const Line output = line_of(task.output());
            Range made = output.indices_over(needed[task.output().buffer]);
            if (!is_inner_[task.output().buffer]) {
                const auto share = static_cast<int>(int64_t{output.size} * (index + 1) / count);
                made = {done_[i], std::max({done_[i], made.end, share})};
                done_[i] = made.end;
            }
            if (made.empty()) {
                continue;
            }
            spans.made[i] = made;
            hold(spans, task.output(), made);
            for (size_t input = 0; input < task.inputs.size(); ++input) {
                const View& view = task.inputs[input];
                const Range read = span_read(task, input, axis_, made);
                if (read.empty()) {
                    return std::nullopt;
                }
                if (is_inner_.contains(view.buffer)) {
                    needed[view.buffer] = hull(needed[view.buffer], line_of(view).places_of(read));
                    hold(spans, view, read);
                }
            }
        }
        return spans;
    }

private:
    [[nodiscard]] bool is_cuttable(const Touch& touch) const {
        const View& view = *touch.view;
        const Buffer& buffer = workload_.buffers[view.buffer];
        return buffer.role != BufferRole::State &&
               (!is_inner_.contains(view.buffer) ||
                (touch.follows && buffer.row_bytes() < INT32_MAX / 2 &&
                 (view.stride_x > 0 || view.shape.w == 1)));
    }

    [[nodiscard]] Line line_of(const View& view) const {
        const Buffer& buffer = workload_.buffers[view.buffer];
        const int64_t row = buffer.row_bytes();
        const int size = size_along(view, axis_);
        if (axis_ == ViewAxis::Rows) {
            return {static_cast<int>(view.offset / row),
                    size == 1 ? 1 : static_cast<int>(view.stride_y / row), 1, size};
        }
        const int length = view.shape.c * size_of(view.type);
        return {static_cast<int>(view.offset % row),
                size == 1 ? length : static_cast<int>(view.stride_x), length, size,
                static_cast<int>(buffer.pixel_bytes())};
    }

    void hold(Spans& spans, const View& view, Range indices) {
        if (is_inner_[view.buffer]) {
            const Line line = line_of(view);
            const Range places = line.places_of(indices);
            Range& held = spans.held[view.buffer];
            held = hull(held, {places.begin / line.unit, divide_up(places.end, line.unit)});
        }
    }

    const Workload& workload_;
    std::span<const TaskId> tasks_;
    ViewAxis axis_;
    std::map<BufferId, bool> is_inner_; ///< Of each buffer that the series writes.
    std::vector<int> done_;             ///< By task: how much of a result is made so far.
    bool is_legal_ = false;
};

} // namespace

Range span_read(const Task& task, size_t input, ViewAxis axis, Range made) {
    const int size = size_along(task.inputs[input], axis);
    if (input > 0) {
        return size == 1 ? Range{0, 1} : made;
    }
    return (axis == ViewAxis::Rows ? reach_y : reach_x)(task.kernel, size, made).input;
}

std::vector<Spans> cut_spans(const Usage& usage, std::span<const TaskId> series, ViewAxis axis,
                             int count) {
    Series cutter(usage, series, axis);
    std::vector<Spans> parts;
    for (int index = 0; index < count && cutter.is_legal(); ++index) {
        std::optional<Spans> part = cutter.part(index, count);
        if (!part) {
            return {};
        }
        parts.push_back(std::move(*part));
    }
    return parts;
}

} // namespace carina
