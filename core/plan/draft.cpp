#include "plan/draft.hpp"

#include "plan/order.hpp"
#include "plan/schedule_check.hpp"
#include "plan/storage.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

namespace carina {
namespace {

class Drafter {
public:
    Drafter(PlanContext& context, const Schedule& schedule)
        : context_(context), usage_(context.usage), workload_(usage_.workload), given_(schedule),
          order_(check_schedule(usage_, schedule)), area_of_(workload_.buffers.size()) {
        draft_.schedule = schedule;
        draft_.task_steps.resize(workload_.tasks.size());
        draft_.sources.resize(workload_.tasks.size());
    }

    Draft run() {
        for (const BufferId id : workload_.buffers.ids()) {
            if (workload_.buffers[id].role != BufferRole::Constant) {
                draft_.schedule.buffers[id].memory = memory_of(usage_, given_, id);
                draft_.schedule.buffers[id].layout = layout_of(usage_, given_, id);
            }
            if (order_.lives[id].begin < 0) {
                open_area(id, workload_.buffers[id].rows(), whole_bytes_of(usage_, given_, id), 0);
            }
        }
        int position = 0;
        for (const Group& group : given_.groups) {
            const int end = position + static_cast<int>(group.tasks.size());
            add_group(group, {position, end});
            position = end;
        }
        for (Area& area : draft_.areas) {
            if (order_.lives[area.buffers.back()].end > position) {
                area.item.steps.end = std::max(draft_.step_count(), 1);
            }
        }
        add_loads();
        context_.constants.pack();
        return std::move(draft_);
    }

private:
    void open_area(BufferId buffer, int rows, int64_t size_bytes, int step) {
        area_of_[buffer] = draft_.areas.size();
        draft_.areas.push_back({memory_of(usage_, given_, buffer),
                                rows,
                                {size_bytes, usage_.target.chip.alignment_bytes, {step, step + 1}},
                                {}});
        join(draft_.areas.back(), buffer);
    }

    void join(Area& area, BufferId buffer) const {
        area.buffers.push_back(buffer);
        if (workload_.buffers[buffer].tensor) {
            area.item.alignment_bytes =
                std::max(area.item.alignment_bytes, usage_.limits.cpu_alignment_bytes);
        }
    }

    void add_group(const Group& group, Range positions) {
        const std::vector<Stripe> stripes =
            fire_stripes(usage_, order_, positions, given_, group.bottom_up);
        choose_blocks(group, stripes);
        std::vector<int> first_steps;
        for (const Stripe& stripe : stripes) {
            first_steps.push_back(draft_.step_count());
            add_steps(stripe);
        }
        first_steps.push_back(draft_.step_count());
        draft_.group_steps.push_back({first_steps.front(), first_steps.back()});
        for (const Storage& storage : group_storage(usage_, order_, positions, given_, stripes)) {
            add_storage(storage, first_steps);
        }
    }

    void choose_blocks(const Group& group, const std::vector<Stripe>& stripes) {
        const int first = order_.positions[group.tasks.front()];
        std::vector<int> tallest(group.tasks.size());
        for (const Stripe& stripe : stripes) {
            int& rows = tallest[static_cast<size_t>(order_.positions[stripe.task] - first)];
            rows = std::max(rows, stripe.rows.size());
        }
        for (size_t i = 0; i < group.tasks.size(); ++i) {
            if (const TaskId id = group.tasks[i]; workload_.tasks[id].on_npu()) {
                draft_.schedule.tasks[id].block = context_.pricer.block_for(given_, id, tallest[i]);
            }
        }
    }

    void add_steps(const Stripe& stripe) {
        const Task& task = workload_.tasks[stripe.task];
        const auto add = [&](Step step) {
            draft_.task_steps[stripe.task].push_back(draft_.step_count());
            draft_.steps.push_back(std::move(step));
        };
        if (!task.on_npu()) {
            add({.kind = StepKind::Cpu, .task = stripe.task});
            return;
        }
        const TaskChoice& choice = draft_.schedule.tasks[stripe.task];
        const Shape4& shape = task.output().shape;
        const int depth = slice_depth_of(task, choice);
        for (int channel = 0; channel < shape.c; channel += depth) {
            for (int batch = 0; batch < shape.n; ++batch) {
                add({StepKind::Job,
                     stripe.task,
                     batch,
                     stripe.rows,
                     {channel, std::min(shape.c, channel + depth)},
                     choice.block.value_or(Block{})});
            }
        }
    }

    void add_storage(const Storage& storage, const std::vector<int>& first_steps) {
        const auto step = [&](int stripe) { return first_steps[static_cast<size_t>(stripe)]; };
        const BufferId first = storage.buffers.front();
        if (storage.born) {
            open_area(first, storage.rows, storage.item.size_bytes, step(storage.item.steps.begin));
        }
        Area& area = draft_.areas[area_of_[first]];
        for (size_t i = 1; i < storage.buffers.size(); ++i) {
            area_of_[storage.buffers[i]] = area_of_[first];
            join(area, storage.buffers[i]);
        }
        area.item.steps.end = step(storage.item.steps.end);
        // The application writes every input whole before step 0.
        const int earliest = storage.born ? 0 : 1;
        for (const Extent& extent : storage.item.extents) {
            area.item.set_extent(std::max(step(extent.step), earliest), extent.bytes);
        }
        if (!storage.dies && !area.item.extents.empty()) {
            area.item.set_extent(first_steps.back(), {0, area.item.size_bytes});
        }
    }

    /// Visits the tasks as they first run, so that a kept copy is met before those who share it.
    void add_loads() {
        for (int index = 0; index < draft_.step_count(); ++index) {
            const Step& step = draft_.step(index);
            if (step.kind == StepKind::Cpu) {
                last_copy_.clear();
                call_begin_ = index + 1;
            } else if (draft_.task_steps[step.task].front() == index) {
                add_loads(step.task);
            }
        }
        std::vector<size_t> by_reader(draft_.copies.size());
        for (size_t i = 0; i < by_reader.size(); ++i) {
            by_reader[i] = i;
        }
        std::ranges::stable_sort(by_reader, {},
                                 [&](size_t i) { return draft_.copies[i].steps.begin; });
        std::vector<size_t> new_index(by_reader.size());
        std::vector<Copy> sorted;
        for (const size_t i : by_reader) {
            new_index[i] = sorted.size();
            sorted.push_back(draft_.copies[i]);
        }
        draft_.copies = std::move(sorted);
        for (auto& slices : draft_.sources) {
            for (auto& sources : slices) {
                for (Source& source : sources) {
                    source.copy =
                        source.copy ? std::optional(new_index[*source.copy]) : std::nullopt;
                }
            }
        }
    }

    void add_loads(TaskId id) {
        const Task& task = workload_.tasks[id];
        TaskChoice& choice = draft_.schedule.tasks[id];
        choice.loads.clear();
        choice.staged = false;
        const std::vector<int>& steps = draft_.task_steps[id];
        const int depth = slice_depth_of(task, choice);
        std::vector<Range> readers(static_cast<size_t>(divide_up(task.output().shape.c, depth)));
        for (const int index : steps) {
            Range& range = readers[static_cast<size_t>(draft_.step(index).channels.begin / depth)];
            range = hull(range, {index, index + 1});
        }
        auto& sources = draft_.sources[id];
        for (const Range& range : readers) {
            const Step& step = draft_.step(range.begin);
            const auto slice = static_cast<int>(sources.size());
            std::vector<Source> own;
            for (const ConstantId constant :
                 context_.constants.request(id, step.block, step.channels)) {
                if (context_.constants[constant].need.role <= ConstantRole::Scales) {
                    own.push_back(source_for(id, constant, slice, range));
                } else if (slice == 0) {
                    own.push_back(source_for(id, constant, 0, {steps.front(), steps.back() + 1}));
                } else {
                    own.push_back(*std::ranges::find(sources[0], constant, &Source::constant));
                }
            }
            sources.push_back(std::move(own));
        }
        for (const Load& load : given_.tasks[id].loads) {
            const auto matches = [&](const Load& used) {
                return used.role == load.role && used.slice == load.slice;
            };
            if (load.mode != LoadMode::Direct && std::ranges::none_of(choice.loads, matches)) {
                throw ScheduleError(fmt::format(
                    "task {} has a load for a constant that it does not read (slice {} of {})",
                    task.id, load.slice, readers.size()));
            }
        }
    }

    Source source_for(TaskId id, ConstantId constant, int slice, Range readers) {
        const ConstantRole role = context_.constants[constant].need.role;
        Load load{role, slice, load_mode_of(usage_, given_, id, role, slice)};
        if (load.mode == LoadMode::Direct) {
            return {constant};
        }
        std::vector<Load>& loads = draft_.schedule.tasks[id].loads;
        const auto earlier = last_copy_.find(constant);
        if (load.mode == LoadMode::Kept && earlier != last_copy_.end()) {
            Copy& copy = draft_.copies[earlier->second];
            copy.steps = hull(copy.steps, readers);
            copy.start = std::min(copy.start, copy.steps.begin);
            copy.kept = true;
            loads.push_back(load);
            return {constant, earlier->second};
        }
        for (const Load& stated : given_.tasks[id].loads) {
            load = stated.role == role && stated.slice == slice ? stated : load;
        }
        last_copy_[constant] = draft_.copies.size();
        draft_.copies.push_back({constant, id, loads.size(), readers, start_of(id, load, readers)});
        loads.push_back(load);
        return {constant, draft_.copies.size() - 1};
    }

    [[nodiscard]] int start_of(TaskId id, const Load& load, Range readers) const {
        if (!load.start) {
            return std::max(readers.begin - 1, call_begin_);
        }
        const auto refuse = [&](const std::string& reason) {
            return ScheduleError(
                fmt::format("a transfer for task {} starts {}", workload_.tasks[id].id, reason));
        };
        const auto [task, step] = *load.start;
        if (!workload_.tasks.contains(task)) {
            throw refuse("beside a task that does not exist");
        }
        const std::vector<int>& steps = draft_.task_steps[task];
        if (static_cast<size_t>(step) >= steps.size()) {
            throw refuse(fmt::format("at step {} of task {}, which has {} steps", step,
                                     workload_.tasks[task].id, steps.size()));
        }
        const int start = steps[static_cast<size_t>(step)];
        if (start > readers.begin) {
            throw refuse("after the step that reads it");
        }
        if (start < call_begin_) {
            throw refuse("before a CPU operator, which ends the NPU's command stream");
        }
        return start;
    }

    PlanContext& context_;
    const Usage& usage_;
    const Workload& workload_;
    const Schedule& given_;
    Order order_;
    Draft draft_;
    IdVector<BufferId, size_t> area_of_;
    std::map<ConstantId, size_t> last_copy_; ///< In this call of the NPU.
    int call_begin_ = 0;
};

} // namespace

const std::vector<Source>& Draft::sources_of(const Workload& workload, const Step& job) const {
    const int depth = slice_depth_of(workload.tasks[job.task], schedule.tasks[job.task]);
    return sources[job.task][static_cast<size_t>(job.channels.begin / depth)];
}

Draft make_draft(PlanContext& context, const Schedule& schedule) {
    return Drafter(context, schedule).run();
}

MemoryItems items_in(const Draft& draft, Memory memory) {
    MemoryItems found;
    for (size_t i = 0; i < draft.areas.size(); ++i) {
        if (draft.areas[i].memory == memory) {
            found.areas.push_back(i);
            found.items.push_back(draft.areas[i].item);
        }
    }
    return found;
}

Item item_of(const PlanContext& context, const Copy& copy, int first_step) {
    return {context.constants.size_bytes(copy.constant),
            context.usage.target.chip.alignment_bytes,
            {first_step, copy.steps.end}};
}

} // namespace carina
