// Each strip owns an equal share of the columns of the series' results, and the need for them is
// passed backwards. Tasks may see one buffer in pixels of different sizes, so needs are counted in
// bytes from the start of a row.
//
// A result is whole, so a strip makes of it only what no earlier one has made. That may be more
// than its share, if a later task of the series reads the result too.
#include "plan/strip_columns.hpp"

#include <set>

namespace carina {
namespace {

int pixel_bytes_of(const View& view) {
    return view.shape.c * size_of(view.type);
}

/// Positions within a row fit an `int`, which `is_cuttable` sees to.
class Series {
public:
    Series(const Usage& usage, std::span<const TaskId> tasks)
        : workload_(usage.workload), tasks_(tasks), done_(tasks.size()) {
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

    /// Must be called for each strip in turn. Empty if a task would read nothing but padding.
    std::optional<StripColumns> strip(int index, int count) {
        StripColumns strip{std::vector<Range>(tasks_.size())};
        std::map<BufferId, Range> needed;
        for (size_t i = tasks_.size(); i-- > 0;) {
            const Task& task = workload_.tasks[tasks_[i]];
            const View& output = task.output();
            Range columns = columns_over(output, needed[output.buffer]);
            if (!is_inner_[output.buffer]) {
                const auto share = static_cast<int>(int64_t{output.shape.w} * (index + 1) / count);
                columns = {done_[i], std::max({done_[i], columns.end, share})};
                done_[i] = columns.end;
            }
            if (columns.empty()) {
                continue;
            }
            strip.made[i] = columns;
            hold(strip, output, columns);
            for (size_t input = 0; input < task.inputs.size(); ++input) {
                const View& view = task.inputs[input];
                const Range read = columns_read(task, input, columns);
                if (read.empty()) {
                    return std::nullopt;
                }
                if (is_inner_.contains(view.buffer)) {
                    needed[view.buffer] = hull(needed[view.buffer], bytes_of(view, read));
                    hold(strip, view, read);
                }
            }
        }
        return strip;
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

    [[nodiscard]] Range bytes_of(const View& view, Range columns) const {
        const int64_t start = view.offset % workload_.buffers[view.buffer].row_bytes();
        return {static_cast<int>(start + columns.begin * view.stride_x),
                static_cast<int>(start + (columns.end - 1) * view.stride_x) + pixel_bytes_of(view)};
    }

    /// The view's columns that have any of those bytes.
    [[nodiscard]] Range columns_over(const View& view, Range bytes) const {
        if (!bytes.meets(bytes_of(view, {0, view.shape.w}))) {
            return {};
        }
        const Range first = bytes_of(view, {0, 1});
        const int stride = view.shape.w == 1 ? first.size() : static_cast<int>(view.stride_x);
        return {bytes.begin < first.end ? 0 : (bytes.begin - first.end) / stride + 1,
                std::min(divide_up(bytes.end - first.begin, stride), view.shape.w)};
    }

    void hold(StripColumns& strip, const View& view, Range columns) {
        if (is_inner_[view.buffer]) {
            const auto pixel = static_cast<int>(workload_.buffers[view.buffer].pixel_bytes());
            const Range bytes = bytes_of(view, columns);
            Range& held = strip.held[view.buffer];
            held = hull(held, {bytes.begin / pixel, divide_up(bytes.end, pixel)});
        }
    }

    const Workload& workload_;
    std::span<const TaskId> tasks_;
    std::map<BufferId, bool> is_inner_; ///< Of each buffer that the series writes.
    std::vector<int> done_;             ///< By task: the columns of a result made so far.
    bool is_legal_ = false;
};

} // namespace

Range columns_read(const Task& task, size_t input, Range columns) {
    const int width = task.inputs[input].shape.w;
    return input == 0   ? reach_x(task.kernel, width, columns).input
           : width == 1 ? Range{0, 1}
                        : columns;
}

std::vector<StripColumns> strip_columns(const Usage& usage, std::span<const TaskId> series,
                                        int count) {
    Series cutter(usage, series);
    std::vector<StripColumns> strips;
    for (int index = 0; index < count && cutter.is_legal(); ++index) {
        std::optional<StripColumns> strip = cutter.strip(index, count);
        if (!strip) {
            return {};
        }
        strips.push_back(std::move(*strip));
    }
    return strips;
}

} // namespace carina
