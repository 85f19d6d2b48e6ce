#include "pipeline/planning.hpp"

#include "host/names.hpp"
#include "pipeline/schedule_file.hpp"
#include "pipeline/top_up.hpp"
#include "reporting/layers.hpp"
#include "threads/threads.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>

namespace carina {
namespace {

double judge(const Planning& planning, const Workload& workload, const Program& program) {
    const Components& components = planning.components;
    return components.cycles(components.encode(planning.graph, workload, program).calls);
}

std::vector<std::pair<BufferId, RegionUse>> edges_of(const Graph& graph, const Workload& workload) {
    std::map<TensorId, BufferId> buffers;
    std::vector<std::pair<BufferId, RegionUse>> edges;
    for (const BufferId id : workload.buffers.ids()) {
        const Buffer& buffer = workload.buffers[id];
        if (buffer.tensor && graph.tensors[*buffer.tensor].variable &&
            buffer.role == BufferRole::State) {
            edges.emplace_back(id, RegionUse::State);
        } else if (buffer.tensor && buffer.role != BufferRole::Constant) {
            buffers[*buffer.tensor] = id;
        }
    }
    for (const auto& [ids, use] :
         {std::pair(&graph.inputs, RegionUse::Inputs), {&graph.outputs, RegionUse::Outputs}}) {
        for (const TensorId id : *ids) {
            if (const auto found = buffers.extract(id)) {
                edges.emplace_back(found.mapped(), use);
            }
        }
    }
    return edges;
}

Limits limits_for(const Planning& planning, const Workload& workload) {
    const Pipeline& pipeline = planning.pipeline;
    Limits limits{planning.budget_bytes, pipeline.keep_inputs, pipeline.cpu_alignment_bytes,
                  pipeline.sram_size_bytes};
    if (planning.target.memory.has_regions()) {
        limits.edges = edges_of(planning.graph, workload);
        limits.resident_layers.assign(planning.graph.operators.size(),
                                      planning.residents.everything ? 1 : 0);
        for (const OperatorId layer : planning.residents.whole) {
            limits.resident_layers[layer] = 1;
        }
        limits.state_offset = planning.share.state_offset;
        limits.shared_state_bytes = planning.share.state_bytes;
    }
    return limits;
}

PlanInputs inputs_for(const Planning& planning, const Workload& workload) {
    return {
        workload,
        planning.components.architecture(),
        planning.components.guide(),
        [&](const Workload& cut, const Program& program) { return judge(planning, cut, program); },
        planning.target,
        limits_for(planning, workload)};
}

/// Gives the candidate a plan that was made for its Workload, and cuts that as the plan says.
void adopt(const Planning& planning, Candidate& candidate, Plan plan) {
    Workload& workload = candidate.lowering.workload;
    if (!plan.schedule.strips.empty()) {
        workload = with_strips(inputs_for(planning, workload), plan.schedule.strips);
    }
    candidate.plan = std::move(plan);
}

/// The lean form saves a few KiB of constants at most. With SRAM to spare, that wins only if they
/// are a good part of them all, and fetching them takes most of the time.
bool waits_for_few_constants(const Planning& planning, const Candidate& candidate) {
    constexpr int64_t few_bytes = 128 << 10;
    const Program& program = candidate.plan.program;
    const Target& target = planning.target;
    const double fetching =
        static_cast<double>(program.constant_bytes +
                            std::ssize(program.steps) * target.chip.job_command_bytes) /
        (target.memory.weight_port().clock_scale * target.chip.beat_bytes);
    return program.constant_bytes < few_bytes &&
           fetching > 0.75 * judge(planning, candidate.lowering.workload, program);
}

/// Gives each task that is in no group one of its own, just after the last task that feeds it.
void place_new_tasks(const Workload& workload, Schedule& schedule) {
    std::erase_if(schedule.groups, [](const Group& group) { return group.tasks.empty(); });
    std::set<TaskId> placed;
    for (const Group& group : schedule.groups) {
        placed.insert(group.tasks.begin(), group.tasks.end());
    }
    for (const TaskId id : workload.tasks.ids()) {
        const auto feeds = [&](TaskId other) {
            const std::vector<View>& made = workload.tasks[other].outputs;
            return std::ranges::find_first_of(workload.tasks[id].inputs, made, {}, &View::buffer,
                                              &View::buffer) != workload.tasks[id].inputs.end();
        };
        if (!placed.contains(id)) {
            const auto last = std::find_if(
                schedule.groups.rbegin(), schedule.groups.rend(),
                [&](const Group& group) { return std::ranges::any_of(group.tasks, feeds); });
            schedule.groups.insert(last.base(), Group{{id}});
        }
    }
}

/// Tries all the saved choices that name present tasks, then only the groups and stripes, and at
/// last leaves all to the scheduler.
Candidate salvage(const Planning& planning, Candidate candidate, const Node& saved,
                  const Workload& workload, std::vector<Strips> strips) {
    std::set<std::string> lost;
    Schedule schedule = read_schedule(saved, workload, &lost);
    schedule.strips = std::move(strips);
    place_new_tasks(workload, schedule);
    const auto fits = [&] {
        try {
            Plan plan = make_plan(inputs_for(planning, candidate.lowering.workload), schedule);
            if (!plan.over_budget.empty()) {
                return false;
            }
            adopt(planning, candidate, std::move(plan));
            return true;
        } catch (const ScheduleError&) {
            return false;
        }
    };
    const std::vector<std::string>& corrections = candidate.lowering.corrections;
    const std::string cause = corrections.empty()
                                  ? "the passes, the options or the accelerator are not the same"
                                  : listed(corrections);
    if (!fits()) {
        for (TaskChoice& choice : schedule.tasks) {
            choice = {choice.stripe_rows, choice.slice_depth, {}, true, !choice.loads.empty()};
        }
        std::ranges::fill(schedule.buffers, BufferChoice{});
        lost.insert("all blocks, transfers, layouts and offsets");
        if (!fits()) {
            lost = {"everything, so the scheduler has chosen anew"};
            candidate = planning.search(planning.lower(Form::Quick));
        }
    }
    candidate.lowering.notes.push_back(fmt::format(
        "{} was saved for other tasks than this model now has: {}. The choices that still fit are "
        "kept{}",
        *saved.where.source, cause,
        lost.empty() ? "" : "; dropped: " + listed({lost.begin(), lost.end()})));
    return candidate;
}

} // namespace

Candidate Planning::lower(Form form) const {
    Candidate candidate{form, components.architecture().lower(graph, form)};
    on_lowered(candidate.lowering.workload);
    return candidate;
}

Candidate Planning::replay(Candidate candidate, const Node& saved, const Graph& source) const {
    const PlanInputs inputs = inputs_for(*this, candidate.lowering.workload);
    std::vector<Strips> strips = read_strips(saved);
    try {
        Lowering cut = candidate.lowering;
        try {
            cut.workload = with_strips(inputs, strips);
        } catch (const ScheduleError&) {
            if (!has_other_tasks(saved, source, cut)) {
                throw;
            }
            strips.clear();
        }
        if (has_other_tasks(saved, source, cut)) {
            return salvage(*this, std::move(candidate), saved, cut.workload, std::move(strips));
        }
        Schedule schedule = read_schedule(saved, cut.workload);
        schedule.strips = std::move(strips);
        adopt(*this, candidate, make_plan(inputs, schedule));
    } catch (const ScheduleError& error) {
        throw Error(
            fmt::format("{}: the schedule breaks a rule: {}", *saved.where.source, error.what()));
    }
    return candidate;
}

Candidate Planning::search(Candidate quick) const {
    double least_cycles = std::numeric_limits<double>::infinity(); // Of the quick form.
    const auto schedule = [&](Candidate& candidate) {
        PlanInputs inputs = inputs_for(*this, candidate.lowering.workload);
        if (candidate.form == Form::Quick) {
            inputs.judge = [&](const Workload& cut, const Program& program) {
                const double cycles = judge(*this, cut, program);
                least_cycles = std::min(least_cycles, cycles);
                return cycles;
            };
        }
        const auto scheduler = topping_up(pipeline.scheduler.make<Scheduler>(target),
                                          residents.partly, residents.room_bytes);
        adopt(*this, candidate, pipeline.scheduler.guard("scheduling", [&] {
            return make_plan(inputs, *scheduler);
        }));
    };
    Candidate lean{Form::Lean};
    const auto try_lean = [&] {
        lean.lowering = components.architecture().lower(graph, Form::Lean);
        schedule(lean);
    };
    int64_t room =
        budget_bytes.value_or(pipeline.sram_size_bytes.value_or(target.chip.address_space_bytes));
    for (const MemoryRegion& region : target.memory.regions) {
        room += region.size_bytes;
    }
    const auto goal = pipeline.scheduler.make<Scheduler>(target);
    const bool for_size = goal->minimises_memory();
    const bool has_forms = quick.lowering.depends_on_form;
    if (has_forms && (for_size || pipeline.sram_budget_bytes)) {
        for_each_in_parallel(2, [&](size_t index) { index == 0 ? schedule(quick) : try_lean(); });
    } else {
        schedule(quick);
        if (!has_forms ||
            (quick.plan.sram_bytes <= room && !waits_for_few_constants(*this, quick))) {
            return quick;
        }
        try_lean();
    }
    const bool counts_commands = for_size && target.memory.has_commands_in_sram();
    // Each has had its 1% of tolerance already, so the goal's own measure decides.
    const auto rank = [&](const Candidate& candidate) {
        const Binary binary =
            components.encode(graph, candidate.lowering.workload, candidate.plan.program);
        const int64_t size =
            candidate.plan.sram_bytes + (counts_commands ? reporting::command_bytes(binary) : 0);
        const double cycles = components.cycles(binary.calls);
        const bool too_slow = candidate.form == Form::Lean && goal->most_slowdown() > 0 &&
                              cycles > least_cycles * goal->most_slowdown();
        return std::tuple(!candidate.plan.over_budget.empty(), too_slow,
                          for_size ? size : std::max(size, room), cycles);
    };
    if (rank(quick) <= rank(lean)) {
        return quick;
    }
    on_lowered(lean.lowering.workload);
    return lean;
}

} // namespace carina
