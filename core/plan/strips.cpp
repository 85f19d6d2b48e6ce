#include "plan/strips.hpp"

#include "plan/strip_columns.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

#include <set>

namespace carina {
namespace {

View columns_of(const View& view, Range columns) {
    Shape4 size = view.shape;
    size.w = columns.size();
    return sub_view(view, {0, 0, columns.begin, 0}, size);
}

/// The copy of a task that makes some of its columns, still in the whole buffers.
Task part_of(const Task& whole, Range columns) {
    Task task = whole;
    task.outputs = {columns_of(whole.output(), columns)};
    task.kernel.pad_left = reach_x(whole.kernel, whole.inputs[0].shape.w, columns).pad_before;
    for (size_t i = 0; i < task.inputs.size(); ++i) {
        task.inputs[i] = columns_of(whole.inputs[i], columns_read(whole, i, columns));
        if (!task.reads.empty()) {
            const Kernel& k = task.kernel;
            task.reads[i].columns =
                i == 0 ? AxisRule{ViewAxis::Columns, k.stride_x, 1, -k.pad_left, k.span_x()}
                       : whole_axis(task.inputs[i].shape.w);
        }
    }
    return task;
}

class Cutter {
public:
    Cutter(const Usage& usage, const std::vector<Strips>& strips)
        : usage_(usage), whole_(usage.workload),
          strips_(strips), cut_{{whole_.buffers, {}, whole_.fallbacks, whole_.approximations}},
          series_of_(whole_.tasks.size()), progress_(whole_.tasks.size()) {
        for (const BufferId id : whole_.buffers.ids()) {
            cut_.whole_buffers.push_back(id);
            cut_.first_columns.push_back(0);
            names_.insert(whole_.buffers[id].name);
        }
        find_series();
    }

    CutWorkload run() && {
        for (const TaskId id : whole_.tasks.ids()) {
            emit(id);
        }
        return std::move(cut_);
    }

private:
    enum class Progress : uint8_t { Waiting, Begun, Emitted };

    void find_series() {
        std::map<std::string_view, TaskId> ids;
        for (const TaskId id : whole_.tasks.ids()) {
            ids.emplace(whole_.tasks[id].id, id);
        }
        for (const auto& [names, count] : strips_) {
            if (count < 2 || count > most_strips || names.empty()) {
                throw ScheduleError(fmt::format(
                    "strips need at least one task, and a count from 2 to {}", most_strips));
            }
            std::vector<TaskId>& tasks = series_.emplace_back();
            for (const std::string& name : names) {
                const auto found = ids.find(name);
                const char* fault = found == ids.end()          ? "does not exist"
                                    : series_of_[found->second] ? "is named twice"
                                    : whole_.tasks[found->second].allows_strips
                                        ? nullptr
                                        : "cannot make a part of its columns";
                if (fault != nullptr) {
                    throw ScheduleError(fmt::format("task {} of the strips {}", name, fault));
                }
                series_of_[found->second] = series_.size() - 1;
                tasks.push_back(found->second);
            }
            std::ranges::sort(tasks);
        }
    }

    /// Emits the task, or its whole series, after all that must come before.
    void emit(TaskId id) {
        const std::optional<size_t> series = series_of_[id];
        const std::vector<TaskId> tasks = series ? series_[*series] : std::vector{id};
        if (progress_[tasks[0]] == Progress::Emitted) {
            return;
        }
        if (progress_[tasks[0]] == Progress::Begun) {
            throw ScheduleError(
                fmt::format("strips leave out a task that must run among theirs, near task {}",
                            whole_.tasks[id].id));
        }
        progress_[tasks[0]] = Progress::Begun;
        for (const TaskId task : tasks) {
            for (const TaskId before : usage_.predecessors[task]) {
                if (!series || series_of_[before] != series) {
                    emit(before);
                }
            }
        }
        progress_[tasks[0]] = Progress::Emitted;
        if (series) {
            emit_strips(tasks, strips_[*series].count);
        } else {
            cut_.workload.tasks.push_back(whole_.tasks[id]);
            cut_.whole_tasks.push_back(id);
        }
    }

    void emit_strips(const std::vector<TaskId>& tasks, int count) {
        const std::vector<StripColumns> strips = strip_columns(usage_, tasks, count);
        if (strips.empty()) {
            throw ScheduleError(fmt::format(
                "the tasks from {} on cannot be cut into {} strips: they touch state, see a map "
                "other than by its rows, or would read nothing but padding",
                whole_.tasks[tasks[0]].id, count));
        }
        for (size_t index = 0; index < strips.size(); ++index) {
            const std::string suffix = fmt::format("/{}", index);
            std::map<BufferId, BufferId> narrow;
            for (const auto& [buffer, columns] : strips[index].held) {
                narrow[buffer] = add_buffer(buffer, columns, suffix);
            }
            for (size_t i = 0; i < tasks.size(); ++i) {
                if (const Range columns = strips[index].made[i]; !columns.empty()) {
                    Task task = part_of(whole_.tasks[tasks[i]], columns);
                    task.id += suffix;
                    move_views(task, narrow);
                    cut_.workload.tasks.push_back(std::move(task));
                    cut_.whole_tasks.push_back(tasks[i]);
                }
            }
        }
    }

    BufferId add_buffer(BufferId whole, Range columns, const std::string& suffix) {
        Buffer buffer = whole_.buffers[whole];
        buffer.shape.w = columns.size();
        while (!names_.insert(buffer.name).second) {
            buffer.name += suffix;
        }
        BufferId id = whole;
        if (!narrowed_.insert(whole).second) {
            id = cut_.workload.buffers.add({});
            cut_.whole_buffers.push_back(whole);
            cut_.first_columns.push_back(0);
        }
        cut_.workload.buffers[id] = std::move(buffer);
        cut_.first_columns[id] = columns.begin;
        return id;
    }

    void move_views(Task& task, const std::map<BufferId, BufferId>& narrow) const {
        for (std::vector<View>* views : {&task.inputs, &task.outputs}) {
            for (View& view : *views) {
                if (const auto found = narrow.find(view.buffer); found != narrow.end()) {
                    const int64_t wide = whole_.buffers[view.buffer].row_bytes();
                    const Buffer& buffer = cut_.workload.buffers[found->second];
                    view.buffer = found->second;
                    view.offset = view.offset / wide * buffer.row_bytes() + view.offset % wide -
                                  cut_.first_columns[view.buffer] * buffer.pixel_bytes();
                    view.stride_y = view.stride_y / wide * buffer.row_bytes();
                    view.stride_n = view.stride_n / wide * buffer.row_bytes();
                }
            }
        }
    }

    const Usage& usage_;
    const Workload& whole_;
    const std::vector<Strips>& strips_;
    CutWorkload cut_;
    std::vector<std::vector<TaskId>> series_;
    IdVector<TaskId, std::optional<size_t>> series_of_;
    IdVector<TaskId, Progress> progress_; ///< Of a series, at its first task.
    std::set<std::string> names_;
    std::set<BufferId> narrowed_;
};

} // namespace

CutWorkload cut_into_strips(const Usage& usage, const std::vector<Strips>& strips) {
    return Cutter(usage, strips).run();
}

std::optional<int64_t> strip_bytes(const Usage& usage, const Order& order, Range positions,
                                   const std::vector<Storage>& storage, int count) {
    const std::span tasks(order.tasks.begin() + positions.begin,
                          order.tasks.begin() + positions.end);
    std::optional<int64_t> most;
    for (const StripColumns& strip : strip_columns(usage, tasks, count)) {
        int64_t bytes = 0;
        for (const Storage& one : storage) {
            const BufferId last = one.buffers.back();
            if (one.apart || order.lives[last].begin < positions.begin) {
                continue;
            }
            const auto held = strip.held.find(one.buffers.front());
            bytes += one.dies && held != strip.held.end()
                         ? one.item.size_bytes * held->second.size() /
                               usage.workload.buffers[held->first].shape.w
                         : one.item.size_bytes;
        }
        most = std::max(most.value_or(0), bytes);
    }
    return most;
}

} // namespace carina
