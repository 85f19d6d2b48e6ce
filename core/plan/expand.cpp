#include "plan/expand.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

namespace carina {
namespace {

/// Where the Schedule keeps the offset of each item.
std::vector<std::optional<int64_t>*> offset_fields(Draft& draft, const MemoryItems& memory) {
    std::vector<std::optional<int64_t>*> fields;
    for (const size_t area : memory.areas) {
        fields.push_back(&draft.schedule.buffers[draft.areas[area].buffers.front()].offset);
    }
    for (size_t copy = 0; fields.size() < memory.items.size(); ++copy) {
        fields.push_back(&draft.load_of(draft.copies[copy]).offset);
    }
    return fields;
}

/// Gives the size of the memory.
int64_t assign_offsets(const Chip& chip, Draft& draft, const MemoryItems& memory) {
    const auto fields = offset_fields(draft, memory);
    Allocation allocation;
    for (size_t i = 0; i < fields.size(); ++i) {
        const int64_t proposed = fields[i]->value_or(-1);
        allocation.offsets.push_back(proposed < chip.address_space_bytes ? proposed : -1);
        allocation.size_bytes =
            std::max(allocation.size_bytes, allocation.offsets[i] + memory.items[i].size_bytes);
    }
    if (std::ranges::count(allocation.offsets, -1) != 0 ||
        !is_valid(memory.items, allocation.offsets)) {
        allocation = allocate(memory.items, 0);
    }
    if (allocation.size_bytes >= chip.address_space_bytes) {
        throw BudgetError(fmt::format("the model needs {} bytes of memory, and the limit is {}",
                                      allocation.size_bytes, chip.address_space_bytes));
    }
    for (size_t i = 0; i < fields.size(); ++i) {
        *fields[i] = allocation.offsets[i];
    }
    return allocation.size_bytes;
}

class Expander {
public:
    Expander(const PlanContext& context, Draft& draft)
        : context_(context), target_(context.usage.target), draft_(draft) {}

    Program run() {
        const MemoryItems sram = sram_items(context_, draft_);
        const int64_t sram_bytes = assign_offsets(target_.chip, draft_, sram);
        if (target_.memory.sram() == Memory::Cache) {
            program_.cache_bytes = sram_bytes;
            program_.arena_bytes =
                assign_offsets(target_.chip, draft_, items_in(draft_, Memory::Arena));
        } else {
            program_.arena_bytes = sram_bytes;
        }
        program_.keeps_inputs = context_.usage.limits.keep_inputs;
        name_starts(draft_);
        add_steps();
        add_placements();
        const std::vector<int64_t> in_use = bytes_in_use(sram.items);
        if (!in_use.empty() && draft_.step_count() > 0) {
            const auto peak = std::ranges::max_element(in_use);
            program_.live_bytes = *peak;
            program_.peak_step = final_index_[static_cast<size_t>(peak - in_use.begin())];
        }
        return std::move(program_);
    }

private:
    /// Constants are stored in the order in which they are met: the staged ones first, so that
    /// transfers that follow one another can be joined.
    ConstantAddress stored(ConstantId constant) {
        const auto [at, is_new] = stored_as_.try_emplace(constant);
        if (is_new) {
            const ConstantStore::Entry& entry = context_.constants[constant];
            at->second =
                program_.constants.add({entry.need.role, entry.packed, program_.constant_bytes});
            program_.constant_bytes += context_.constants.size_bytes(constant);
        }
        return {at->second, Memory::Constants, program_.constants[at->second].offset};
    }

    ConstantAddress staged(const Copy& copy) {
        return {stored(copy.constant).constant, target_.memory.sram(),
                draft_.load_of(copy).offset.value_or(0)};
    }

    void add_steps() {
        // A transfer follows the job that it runs beside, unless that job reads it.
        const auto slot_of = [](const Copy* copy) {
            return copy->start == copy->steps.begin ? copy->start : copy->start + 1;
        };
        std::vector<const Copy*> copies;
        for (const Copy& copy : draft_.copies) {
            copies.push_back(&copy);
        }
        std::ranges::stable_sort(copies, {}, slot_of);
        for (const Copy* copy : copies) {
            stored(copy->constant);
        }
        auto next = copies.begin();
        for (int index = 0; index < draft_.step_count(); ++index) {
            for (; next != copies.end() && slot_of(*next) == index; ++next) {
                program_.steps.push_back({.kind = StepKind::Transfer,
                                          .task = (*next)->task,
                                          .constants = {staged(**next)}});
            }
            final_index_.push_back(static_cast<int>(program_.steps.size()));
            Step& step = program_.steps.emplace_back(draft_.step(index));
            if (step.kind == StepKind::Job) {
                for (const Source& source : draft_.sources_of(context_.usage.workload, step)) {
                    step.constants.push_back(source.copy ? staged(draft_.copies[*source.copy])
                                                         : stored(source.constant));
                }
            }
        }
    }

    [[nodiscard]] Range final_range(Range steps) const {
        if (final_index_.empty()) {
            return {};
        }
        return {steps.begin == 0 ? 0 : final_index_[static_cast<size_t>(steps.begin)],
                final_index_[static_cast<size_t>(steps.end - 1)] + 1};
    }

    void add_placements() {
        const Usage& usage = context_.usage;
        program_.buffers.assign(usage.workload.buffers.size(), {.memory = Memory::Constants});
        for (const Area& area : draft_.areas) {
            const int64_t offset = draft_.schedule.buffers[area.buffers.front()].offset.value_or(0);
            for (const BufferId id : area.buffers) {
                const Layout layout = layout_of(usage, draft_.schedule, id);
                program_.buffers[id] = {area.memory, layout,
                                        offset,      row_bytes_of(usage, id, layout),
                                        area.rows,   final_range(area.item.steps)};
                if (id != area.buffers.front()) {
                    draft_.schedule.buffers[id].offset.reset();
                }
            }
        }
        for (const Copy& copy : draft_.copies) {
            program_.copies.push_back(
                {copy.task, staged(copy), final_range({copy.start, copy.steps.end})});
        }
    }

    const PlanContext& context_;
    const Target& target_;
    Draft& draft_;
    Program program_;
    std::map<ConstantId, ConstantId> stored_as_;
    std::vector<int> final_index_; ///< Of each of the draft's steps.
};

} // namespace

Program expand(const PlanContext& context, Draft& draft) {
    return Expander(context, draft).run();
}

void name_starts(Draft& draft) {
    for (const Copy& copy : draft.copies) {
        const TaskId task = draft.step(copy.start).task;
        const std::vector<int>& steps = draft.task_steps[task];
        const auto step = std::ranges::lower_bound(steps, copy.start) - steps.begin();
        draft.load_of(copy).start = StepName{task, static_cast<int>(step)};
    }
}

MemoryItems sram_items(const PlanContext& context, const Draft& draft) {
    MemoryItems sram = items_in(draft, context.usage.target.memory.sram());
    for (const Copy& copy : draft.copies) {
        sram.items.push_back(item_of(context, copy, copy.start));
    }
    return sram;
}

} // namespace carina
