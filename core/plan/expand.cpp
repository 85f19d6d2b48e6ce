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

void assign_offsets(const Chip& chip, const Space& space, Draft& draft, const MemoryItems& memory) {
    const auto fields = offset_fields(draft, memory);
    Allocation allocation;
    for (size_t i = 0; i < fields.size(); ++i) {
        const int64_t proposed = fields[i]->value_or(-1);
        allocation.offsets.push_back(proposed < chip.address_space_bytes ? proposed : -1);
        allocation.size_bytes =
            std::max(allocation.size_bytes, allocation.offsets[i] + memory.items[i].size_bytes);
    }
    if (std::ranges::count(allocation.offsets, -1) != 0 ||
        !is_valid(memory.items, allocation.offsets, space.seams())) {
        allocation = allocate(memory.items, 0, space.seams());
    }
    if (allocation.size_bytes >= chip.address_space_bytes) {
        throw BudgetError(fmt::format("the model needs {} bytes of memory, and the limit is {}",
                                      allocation.size_bytes, chip.address_space_bytes));
    }
    for (size_t i = 0; i < fields.size(); ++i) {
        *fields[i] = allocation.offsets[i];
    }
}

class Expander {
public:
    Expander(const PlanContext& context, Draft& draft)
        : context_(context), target_(context.usage.target), spaces_(context.usage.spaces),
          draft_(draft) {}

    Program run() {
        const MemoryItems sram = sram_items(context_, draft_);
        program_.region_bytes = spaces_.home_bytes;
        allocate_in(target_.memory.sram(), sram);
        if (target_.memory.sram() == Memory::Cache) {
            allocate_in(Memory::Arena, items_in(draft_, Memory::Arena));
        }
        program_.keeps_inputs = context_.usage.limits.keep_inputs;
        name_starts(draft_);
        add_steps();
        add_placements();
        lay_regions_end_to_end();
        const std::vector<int64_t> in_use = bytes_in_use(sram.items);
        if (!in_use.empty() && draft_.step_count() > 0) {
            const auto peak = std::ranges::max_element(in_use);
            program_.live_bytes = *peak;
            program_.peak_step = final_index_[static_cast<size_t>(peak - in_use.begin())];
        }
        return std::move(program_);
    }

private:
    void allocate_in(Memory memory, const MemoryItems& items) {
        assign_offsets(target_.chip, spaces_.of(memory), draft_, items);
        const auto fields = offset_fields(draft_, items);
        for (size_t i = 0; i < fields.size(); ++i) {
            const auto [region, offset] = spaces_.of(memory).locate(fields[i]->value_or(0));
            int64_t& size = region != 0               ? program_.region_bytes[region]
                            : memory == Memory::Cache ? program_.cache_bytes
                                                      : program_.arena_bytes;
            size = std::max(size, offset + items.items[i].size_bytes);
        }
    }

    /// State comes first, where it is at the same place for all the models that share an arena.
    void lay_regions_end_to_end() {
        const Limits& limits = context_.usage.limits;
        const int unit = spaces_.unit;
        const int state = target_.memory.region_for(RegionUse::State);
        program_.shared_region = limits.shared_state_bytes > 0 ? state : 0;
        program_.region_offsets[0] = round_up(program_.region_bytes[state], unit);
        int64_t end = program_.region_offsets[0] + std::max<int64_t>(program_.arena_bytes, 1);
        for (int region = 1; region < std::ssize(program_.region_bytes); ++region) {
            if (region != state && target_.memory.regions[region].use != RegionUse::Resident) {
                program_.region_offsets[region] = round_up(end, unit);
                end = program_.region_offsets[region] + program_.region_bytes[region];
            }
        }
    }

    /// Constants are stored in the order in which they are met: the staged ones first, so that
    /// transfers that follow one another can be joined.
    ConstantAddress stored(ConstantId constant, bool resident = false) {
        const int region = resident ? target_.memory.region_for(RegionUse::Resident) : 0;
        const auto [at, is_new] = stored_as_.try_emplace({constant, resident});
        if (is_new) {
            const ConstantStore::Entry& entry = context_.constants[constant];
            int64_t& size = resident ? program_.region_bytes[region] : program_.constant_bytes;
            at->second = program_.constants.add({entry.need.role, entry.packed, size, region});
            size += context_.constants.size_bytes(constant);
        }
        return {at->second, resident ? target_.memory.sram() : Memory::Constants,
                program_.constants[at->second].offset, region};
    }

    ConstantAddress staged(const Copy& copy) {
        const Memory sram = target_.memory.sram();
        const auto [region, offset] =
            spaces_.of(sram).locate(draft_.load_of(copy).offset.value_or(0));
        return {stored(copy.constant).constant, sram, offset, region};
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
                    step.constants.push_back(source.copy
                                                 ? staged(draft_.copies[*source.copy])
                                                 : stored(source.constant, source.resident));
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
            const BufferId first = area.buffers.front();
            const auto [region, offset] = spaces_.homes[first].value_or(
                spaces_.of(area.memory).locate(draft_.schedule.buffers[first].offset.value_or(0)));
            for (const BufferId id : area.buffers) {
                const Layout layout = layout_of(usage, draft_.schedule, id);
                program_.buffers[id] = {area.memory, layout,
                                        offset,      row_bytes_of(usage, id, layout),
                                        area.rows,   final_range(area.item.steps),
                                        region};
                if (id != first) {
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
    const Spaces& spaces_;
    Draft& draft_;
    Program program_;
    std::map<std::pair<ConstantId, bool>, ConstantId> stored_as_;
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
