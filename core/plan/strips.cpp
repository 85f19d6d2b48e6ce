#include "plan/strips.hpp"

#include "plan/strip_spans.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

#include <set>

namespace carina {
namespace {

View window_of(const View& view, Range rows, Range columns) {
    return sub_view(view, {0, rows.begin, columns.begin, 0},
                    {view.shape.n, rows.size(), columns.size(), view.shape.c});
}

/// The copy of a task that makes a part of its output, still in the whole buffers.
Task part_of(const Task& whole, Range rows, Range columns) {
    Task task = whole;
    Kernel& k = task.kernel;
    task.outputs = {window_of(whole.output(), rows, columns)};
    k.pad_top = reach_y(whole.kernel, whole.inputs[0].shape.h, rows).pad_before;
    k.pad_left = reach_x(whole.kernel, whole.inputs[0].shape.w, columns).pad_before;
    for (size_t i = 0; i < task.inputs.size(); ++i) {
        task.inputs[i] = window_of(whole.inputs[i], span_read(whole, i, ViewAxis::Rows, rows),
                                   span_read(whole, i, ViewAxis::Columns, columns));
    }
    if (!task.reads.empty()) {
        task.reads[0].rows.offset = -k.pad_top;
        task.reads[0].columns.offset = -k.pad_left;
    }
    return task;
}

bool is_legal(Tiling tiling) {
    return tiling.count >= 2 && tiling.bands >= 1 &&
           std::max(tiling.count, tiling.bands) <= most_strips;
}

class Cutter {
public:
    Cutter(const Usage& usage, const std::vector<Strips>& strips)
        : usage_(usage), whole_(usage.workload),
          strips_(strips), cut_{{whole_.buffers, {}, whole_.fallbacks, whole_.approximations}},
          series_of_(whole_.tasks.size()), progress_(whole_.tasks.size()) {
        for (const BufferId id : whole_.buffers.ids()) {
            cut_.whole_buffers.push_back(id);
            cut_.origins.push_back({0, 0, 0, 0});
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
        for (const auto& [names, tiling] : strips_) {
            if (!is_legal(tiling) || names.empty()) {
                throw ScheduleError(fmt::format(
                    "strips need at least one task, a count from 2 to {0}, and 1 to {0} bands",
                    most_strips));
            }
            std::vector<TaskId>& tasks = series_.emplace_back();
            for (const std::string& name : names) {
                const auto found = ids.find(name);
                const char* fault = found == ids.end()          ? "does not exist"
                                    : series_of_[found->second] ? "is named twice"
                                    : whole_.tasks[found->second].allows_strips
                                        ? nullptr
                                        : "cannot make a part of its output";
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
            emit_strips(tasks, strips_[*series].tiling);
        } else {
            cut_.workload.tasks.push_back(whole_.tasks[id]);
            cut_.whole_tasks.push_back(id);
        }
    }

    void emit_strips(const std::vector<TaskId>& tasks, Tiling tiling) {
        const std::vector<Spans> bands = cut_spans(usage_, tasks, ViewAxis::Rows, tiling.bands);
        const std::vector<Spans> strips = cut_spans(usage_, tasks, ViewAxis::Columns, tiling.count);
        if (bands.empty() || strips.empty()) {
            throw ScheduleError(fmt::format(
                "the tasks from {} on cannot be cut into those strips: they touch state, see a map "
                "other than by its rows, or would read nothing but padding",
                whole_.tasks[tasks[0]].id));
        }
        int number = 0;
        for (const Spans& band : bands) {
            for (const Spans& strip : strips) {
                emit_strip(tasks, band, strip, fmt::format("/{}", number++));
            }
        }
        for (const TaskId id : bands.size() > 1 ? std::span(tasks) : std::span<const TaskId>()) {
            for (const Touch& touch : usage_.of_task[id]) {
                cut_.workload.buffers[touch.view->buffer].lives_by_rows =
                    !narrowed_.contains(touch.view->buffer);
            }
        }
    }

    void emit_strip(const std::vector<TaskId>& tasks, const Spans& band, const Spans& strip,
                    const std::string& suffix) {
        std::map<BufferId, BufferId> narrow;
        for (const auto& [buffer, columns] : strip.held) {
            if (const auto rows = band.held.find(buffer); rows != band.held.end()) {
                narrow[buffer] = add_buffer(buffer, rows->second, columns, suffix);
            }
        }
        for (size_t i = 0; i < tasks.size(); ++i) {
            if (!band.made[i].empty() && !strip.made[i].empty()) {
                Task task = part_of(whole_.tasks[tasks[i]], band.made[i], strip.made[i]);
                task.id += suffix;
                move_views(task, narrow);
                cut_.workload.tasks.push_back(std::move(task));
                cut_.whole_tasks.push_back(tasks[i]);
            }
        }
    }

    BufferId add_buffer(BufferId whole, Range rows, Range columns, const std::string& suffix) {
        Buffer buffer = whole_.buffers[whole];
        buffer.shape = {1, rows.size(), columns.size(), buffer.shape.c};
        while (!names_.insert(buffer.name).second) {
            buffer.name += suffix;
        }
        BufferId id = whole;
        if (!narrowed_.insert(whole).second) {
            id = cut_.workload.buffers.add({});
            cut_.whole_buffers.push_back(whole);
            cut_.origins.emplace_back();
        }
        cut_.workload.buffers[id] = std::move(buffer);
        cut_.origins[id] = {0, rows.begin, columns.begin, 0};
        return id;
    }

    void move_views(Task& task, const std::map<BufferId, BufferId>& narrow) const {
        for (std::vector<View>* views : {&task.inputs, &task.outputs}) {
            for (View& view : *views) {
                if (const auto found = narrow.find(view.buffer); found != narrow.end()) {
                    const int64_t wide = whole_.buffers[view.buffer].row_bytes();
                    const Buffer& buffer = cut_.workload.buffers[found->second];
                    view.buffer = found->second;
                    const Shape4 origin = cut_.origins[view.buffer];
                    view.offset = (view.offset / wide - origin.h) * buffer.row_bytes() +
                                  view.offset % wide - origin.w * buffer.pixel_bytes();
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

/// By buffer: the rows that the tasks touch in those bands.
std::map<BufferId, Range> rows_touched_in(const Usage& usage, std::span<const TaskId> tasks,
                                          std::span<const Spans> bands) {
    std::map<BufferId, Range> rows;
    for (const Spans& band : bands) {
        for (size_t i = 0; i < tasks.size(); ++i) {
            for (const Touch& touch : usage.of_task[tasks[i]]) {
                Range& all = rows[touch.view->buffer];
                all = band.made[i].empty() ? all
                                           : hull(all, rows_touched(usage, touch, band.made[i]));
            }
        }
    }
    return rows;
}

} // namespace

CutWorkload cut_into_strips(const Usage& usage, const std::vector<Strips>& strips) {
    return Cutter(usage, strips).run();
}

std::optional<int64_t> strip_bytes(const Usage& usage, const Order& order, Range positions,
                                   const std::vector<Storage>& storage, Tiling tiling) {
    const std::span tasks(order.tasks.begin() + positions.begin,
                          order.tasks.begin() + positions.end);
    if (!is_legal(tiling)) {
        return std::nullopt;
    }
    const std::vector<Spans> bands = cut_spans(usage, tasks, ViewAxis::Rows, tiling.bands);
    const std::vector<Spans> strips = cut_spans(usage, tasks, ViewAxis::Columns, tiling.count);
    if (bands.empty() || strips.empty()) {
        return std::nullopt;
    }
    int64_t most_rings = 0;
    for (const Spans& strip : strips) {
        int64_t rings = 0;
        for (const Storage& one : storage) {
            if (const auto held = strip.held.find(one.buffers[0]);
                one.dies && held != strip.held.end()) {
                rings += one.item.size_bytes * held->second.size() /
                         usage.workload.buffers[held->first].shape.w;
            }
        }
        most_rings = std::max(most_rings, rings);
    }
    // The results grow band by band, and the inputs shrink.
    int64_t most_growth = 0;
    for (size_t band = 0; band < bands.size(); ++band) {
        auto made = rows_touched_in(usage, tasks, std::span(bands).first(band + 1));
        auto wanted = rows_touched_in(usage, tasks, std::span(bands).subspan(band));
        int64_t growth = 0;
        for (const Storage& one : storage) {
            const BufferId first = one.buffers.front(), last = one.buffers.back();
            const int64_t row = one.apart ? 0 : one.item.size_bytes / one.rows;
            if (order.lives[last].begin >= positions.begin &&
                order.lives[last].end > positions.end) {
                growth += row * made[last].size();
            }
            if (band > 0 && !one.born && order.lives[first].end <= positions.end) {
                growth -= row * (one.rows - wanted[first].size());
            }
        }
        most_growth = std::max(most_growth, growth);
    }
    return most_rings + most_growth;
}

} // namespace carina
