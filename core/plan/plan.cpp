// The Problem that a scheduler is given, and what becomes of its answer.
#include "plan/events.hpp"
#include "plan/expand.hpp"
#include "plan/order.hpp"
#include "plan/peak.hpp"
#include "plan/prefetch.hpp"
#include "plan/replay.hpp"
#include "plan/schedule_check.hpp"
#include "plan/strips.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

namespace carina {
namespace {

class Planner final : public Problem {
public:
    explicit Planner(const PlanInputs& inputs) : context_(inputs), usage_(context_.usage) {}

    Planner& with_strips(const std::vector<Strips>& strips) override;

    [[nodiscard]] const Workload& workload() const override { return usage_.workload; }
    [[nodiscard]] const Target& target() const override { return usage_.target; }
    [[nodiscard]] std::optional<int64_t> budget_bytes() const override {
        const Spaces& spaces = usage_.spaces;
        return spaces.budget_bytes ? spaces.budget_bytes : spaces.size_bytes;
    }

    [[nodiscard]] Schedule baseline() const override {
        Schedule schedule{.strips = strips_};
        for (const TaskId id : workload().tasks.ids()) {
            schedule.groups.push_back({{id}});
        }
        schedule.tasks.resize(workload().tasks.size());
        schedule.buffers.resize(workload().buffers.size());
        return schedule;
    }

    [[nodiscard]] const std::vector<TaskId>& predecessors(TaskId task) const override {
        return usage_.predecessors[checked(task)];
    }
    [[nodiscard]] const std::vector<TaskId>& users(BufferId buffer) const override {
        return usage_.users[checked(buffer)];
    }
    [[nodiscard]] const std::vector<std::vector<TaskId>>& weight_sharers() const override {
        return context_.pricer.weight_sharers();
    }
    [[nodiscard]] std::string_view refuse_grouping(TaskId task) const override {
        return carina::refuse_grouping(usage_, checked(task));
    }
    [[nodiscard]] std::string_view refuse_cache(const Order& order,
                                                BufferId buffer) const override {
        return carina::refuse_cache(usage_, checked(order), checked(buffer));
    }
    [[nodiscard]] Order order(std::vector<TaskId> tasks) const override {
        return make_order(usage_, std::move(tasks));
    }
    [[nodiscard]] int64_t buffer_bytes(BufferId buffer, const Schedule& choices) const override {
        return whole_bytes_of(usage_, checked(choices), checked(buffer));
    }

    [[nodiscard]] std::vector<int64_t> live_bytes(const Order& order, const Schedule& choices,
                                                  std::optional<Memory> memory) const override {
        const int count = static_cast<int>(checked(order).tasks.size());
        std::vector<Item> items{{.steps = {0, count + 1}}};
        for (const BufferId id : workload().buffers.ids()) {
            const Range life = order.lives[id];
            if (life.size() > 1 && !lies_apart(usage_, id) &&
                memory_of(usage_, checked(choices), id) ==
                    memory.value_or(target().memory.sram())) {
                items.push_back({.size_bytes = whole_bytes_of(usage_, choices, id),
                                 .steps = {life.begin + 1, life.end}});
                for (int cut = life.begin + 1;
                     workload().buffers[id].lives_by_rows && cut < life.end; ++cut) {
                    const Range rows = rows_alive(usage_, order, choices, id, cut);
                    const int64_t size = items.back().size_bytes,
                                  all = workload().buffers[id].rows();
                    items.back().set_extent(cut, {0, size * rows.size() / all});
                }
            }
        }
        std::vector<int64_t> bytes = bytes_in_use(items);
        bytes.pop_back();
        return bytes;
    }

    int64_t group_bytes(const Order& order, Range positions, const Schedule& choices,
                        std::optional<Memory> memory) override {
        return added_bytes(storage_of(order, positions, choices),
                           memory.value_or(target().memory.sram()));
    }

    std::optional<int64_t> strip_bytes(const Order& order, Range positions, const Schedule& choices,
                                       Tiling tiling) override {
        if (!strips_.empty()) {
            return std::nullopt;
        }
        return carina::strip_bytes(usage_, order, positions, storage_of(order, positions, choices),
                                   tiling);
    }

    TaskCost price(TaskId task, const Schedule& choices, bool grouped) override {
        return context_.pricer.price(checked(choices), checked(task), grouped);
    }

    [[nodiscard]] double transfer_cycles_per_byte() const override {
        return context_.pricer.transfer_cycles_per_byte();
    }

    Evaluation evaluate(const Schedule& schedule) override {
        PlanContext& context = context_of(schedule);
        Draft draft = make_draft(context, schedule);
        const Program program = expand(context, draft);
        Evaluation evaluation{extent(program, target().memory.sram()),
                              extent(program, Memory::Arena), 0,
                              bytes_in_use(sram_items(context, draft).items)};
        for (const TimedStep& step : time_draft(context, draft)) {
            evaluation.cycles = std::max(evaluation.cycles, step.end);
        }
        evaluation.resident_bytes =
            program.region_bytes[target().memory.region_for(RegionUse::Resident)];
        evaluation.step_bytes.resize(draft.steps.size());
        for (const Step& step : draft.steps) {
            evaluation.step_tasks.push_back(step.task);
        }
        return evaluation;
    }

    int64_t place_transfers(Schedule& schedule, int64_t limit_bytes, int tasks_ahead) override {
        PlanContext& context = context_of(schedule);
        Draft draft = make_draft(context, schedule);
        const int64_t limit =
            std::clamp<int64_t>(limit_bytes, 0, target().chip.address_space_bytes);
        const int64_t used =
            carina::place_transfers(context, draft, limit, std::max(tasks_ahead, 0));
        schedule = std::move(draft.schedule);
        return used;
    }

    double judge(const Schedule& schedule) override {
        PlanContext& context = context_of(schedule);
        Draft draft = make_draft(context, schedule);
        return context.inputs.judge(context.inputs.workload, expand(context, draft));
    }

    [[nodiscard]] std::vector<Block> blocks(TaskId task, const Schedule& choices) const override {
        return context_.pricer.legal_blocks(checked(choices), checked(task));
    }
    [[nodiscard]] const PerformanceModel& guide() const override { return context_.inputs.guide; }
    std::vector<TimedStep> timeline(const Schedule& schedule) override {
        PlanContext& context = context_of(schedule);
        return time_draft(context, make_draft(context, schedule));
    }

    /// `searched`: the schedule is the smallest that its scheduler found.
    Plan finish(const Schedule& schedule, bool searched) {
        Draft draft = make_draft(context_, schedule);
        Program program = expand(context_, draft);
        replay(workload(), program, target().chip, usage_.limits);
        const int64_t size = extent(program, target().memory.sram());
        std::string over_budget = size > usage_.spaces.budget_bytes.value_or(size)
                                      ? explain_peak(context_, draft, program, searched)
                                      : "";
        return {std::move(draft.schedule), std::move(program), size - usage_.spaces.borrowed_bytes,
                std::move(over_budget)};
    }

private:
    struct Cut;

    PlanContext& context_of(const Schedule& schedule) {
        return with_strips(schedule.strips).context_;
    }
    [[nodiscard]] std::vector<Storage> storage_of(const Order& order, Range positions,
                                                  const Schedule& choices) const {
        if (positions.begin < 0 || positions.empty() ||
            positions.end > static_cast<int>(checked(order).tasks.size())) {
            throw ScheduleError(fmt::format("positions {} to {} are no group of the order",
                                            positions.begin, positions.end));
        }
        for (int at = positions.begin; at < positions.end && positions.size() > 1; ++at) {
            check_grouping(usage_, order.tasks[static_cast<size_t>(at)]);
        }
        const auto stripes = fire_stripes(usage_, order, positions, checked(choices), false);
        return group_storage(usage_, order, positions, choices, stripes);
    }
    [[nodiscard]] int64_t extent(const Program& program, Memory memory) const {
        return usage_.spaces.of(memory).extent(program, memory);
    }
    [[nodiscard]] TaskId checked(TaskId task) const {
        if (!workload().tasks.contains(task)) {
            throw ScheduleError(fmt::format("there is no task number {}", static_cast<int>(task)));
        }
        return task;
    }
    [[nodiscard]] BufferId checked(BufferId buffer) const {
        if (!workload().buffers.contains(buffer)) {
            throw ScheduleError(
                fmt::format("there is no buffer number {}", static_cast<int>(buffer)));
        }
        return buffer;
    }
    [[nodiscard]] const Schedule& checked(const Schedule& choices) const {
        check_choice_counts(usage_, choices);
        return choices;
    }
    [[nodiscard]] const Order& checked(const Order& order) const {
        if (order.tasks.size() != workload().tasks.size() ||
            order.positions.size() != order.tasks.size() ||
            order.lives.size() != workload().buffers.size()) {
            throw ScheduleError("an Order must come from Problem::order()");
        }
        return order;
    }

    PlanContext context_;
    const Usage& usage_;
    std::vector<Strips> strips_;
    Planner* uncut_ = this; ///< It owns all the others.
    std::map<std::vector<Strips>, std::unique_ptr<Cut>> cuts_;
};

struct Planner::Cut {
    Cut(const PlanInputs& whole, const std::vector<Strips>& strips)
        : workload(carina::with_strips(whole, strips)), inputs{workload,     whole.architecture,
                                                               whole.guide,  whole.judge,
                                                               whole.target, whole.limits},
          planner(inputs) {}

    Workload workload;
    PlanInputs inputs;
    Planner planner;
};

Planner& Planner::with_strips(const std::vector<Strips>& strips) {
    if (strips.empty()) {
        return *uncut_;
    }
    std::unique_ptr<Cut>& cut = uncut_->cuts_[strips];
    if (!cut) {
        cut = std::make_unique<Cut>(uncut_->context_.inputs, strips);
        cut->planner.strips_ = strips;
        cut->planner.uncut_ = uncut_;
    }
    return cut->planner;
}

} // namespace

Workload with_strips(const PlanInputs& inputs, const std::vector<Strips>& strips) {
    CutWorkload cut = cut_into_strips(Usage(inputs), strips);
    verify_strips(inputs.workload, cut);
    return std::move(cut.workload);
}

Plan make_plan(const PlanInputs& inputs, const Scheduler& scheduler) {
    Planner planner(inputs);
    const Schedule schedule = scheduler.schedule(planner);
    return planner.with_strips(schedule.strips).finish(schedule, true);
}

Plan make_plan(const PlanInputs& inputs, const Schedule& schedule) {
    return Planner(inputs).with_strips(schedule.strips).finish(schedule, false);
}

} // namespace carina
