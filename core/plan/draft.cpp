#include "plan/draft.hpp"

#include "plan/block_choice.hpp"
#include "plan/loads.hpp"
#include "plan/schedule_check.hpp"
#include "plan/storage.hpp"

namespace carina {
namespace {

class Drafter {
public:
    Drafter(PlanContext& context, const Schedule& schedule)
        : context_(context), usage_(context.usage), workload_(usage_.workload), given_(schedule),
          order_(check_schedule(usage_, schedule)), area_of_(workload_.buffers.size()) {
        draft_.schedule = schedule;
        draft_.task_steps.resize(workload_.tasks.size());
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
        choose_blocks(context_, given_, draft_);
        add_loads(context_, given_, draft_);
        context_.constants.pack();
        return std::move(draft_);
    }

private:
    void open_area(BufferId buffer, int rows, int64_t size_bytes, int step) {
        area_of_[buffer] = draft_.areas.size();
        draft_.areas.push_back({memory_of(usage_, given_, buffer),
                                rows,
                                {size_bytes, usage_.target.chip.alignment_bytes, {step, step + 1}},
                                {},
                                lies_apart(usage_, buffer)});
        if (const std::optional<RegionAddress>& home = usage_.spaces.homes[buffer]) {
            Item& item = draft_.areas.back().item;
            item.fixed_offset = home->offset;
            item.size_bytes =
                round_up(size_bytes, usage_.spaces.unit); // No state may hide behind it.
        }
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
                     {channel, std::min(shape.c, channel + depth)}});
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
        // The application writes every input whole before step 0. A conversion allows for that.
        const int earliest = storage.born || draft_.steps.back().kind == StepKind::Cpu ? 0 : 1;
        for (const Extent& extent : storage.item.extents) {
            area.item.set_extent(std::max(step(extent.step), earliest), extent.bytes);
        }
        if (!storage.dies && !area.item.extents.empty()) {
            area.item.set_extent(first_steps.back(), storage.left.size() < storage.item.size_bytes
                                                         ? storage.left
                                                         : ByteRange{0, area.item.size_bytes});
        }
    }

    PlanContext& context_;
    const Usage& usage_;
    const Workload& workload_;
    const Schedule& given_;
    Order order_;
    Draft draft_;
    IdVector<BufferId, size_t> area_of_;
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
        if (draft.areas[i].memory == memory && !draft.areas[i].apart) {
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
