// A Schedule expanded into steps and items, before anything has an address.
#pragma once

#include "plan/allocate.hpp"
#include "plan/constant_store.hpp"
#include "plan/pricing.hpp"

namespace carina {

/// What the stages of planning share.
struct PlanContext {
    explicit PlanContext(const PlanInputs& plan_inputs)
        : inputs(plan_inputs), usage(inputs), pricer(inputs, usage), constants(inputs) {}

    const PlanInputs& inputs;
    Usage usage;
    Pricer pricer;
    ConstantStore constants;
};

/// The memory of one buffer, or of several that are made from one another in place.
struct Area {
    Memory memory = Memory::Arena;
    int rows = 0;
    Item item;
    std::vector<BufferId> buffers;
    bool apart = false; ///< See `lies_apart`.
};

/// A staged constant.
struct Copy {
    ConstantId constant{};
    TaskId task{};
    size_t load = 0;   ///< In that task's choice.
    Range steps;       ///< From its first reader to its last.
    int start = 0;     ///< The step beside which it is transferred.
    bool kept = false; ///< Later tasks read it too.
};

/// Where a step reads a constant: from that copy, or without one, from where it is stored.
struct Source {
    ConstantId constant{};
    std::optional<size_t> copy;
    bool resident = false;
};

struct Draft {
    /// With every default filled in, but for the loads' starts and all offsets.
    Schedule schedule;
    std::vector<Step> steps; ///< Jobs and CPU steps, without their constants.
    std::vector<Range> group_steps;
    IdVector<TaskId, std::vector<int>> task_steps;
    IdVector<TaskId, std::vector<std::vector<Source>>> sources; ///< By depth slice.
    std::vector<Area> areas;
    std::vector<Copy> copies; ///< By first reader.

    [[nodiscard]] const Step& step(int index) const { return steps[static_cast<size_t>(index)]; }
    [[nodiscard]] int step_count() const { return static_cast<int>(steps.size()); }
    [[nodiscard]] const std::vector<Source>& sources_of(const Workload& workload,
                                                        const Step& job) const;
    Load& load_of(const Copy& copy) { return schedule.tasks[copy.task].loads[copy.load]; }
};

/// Throws `ScheduleError` for a broken rule.
Draft make_draft(PlanContext& context, const Schedule& schedule);

/// The areas of one memory, and their items.
struct MemoryItems {
    std::vector<size_t> areas;
    std::vector<Item> items;
};
MemoryItems items_in(const Draft& draft, Memory memory);
Item item_of(const PlanContext& context, const Copy& copy, int first_step);

} // namespace carina
