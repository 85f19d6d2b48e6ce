#include "pipeline/planning.hpp"

#include "pipeline/schedule_file.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace carina {
namespace {

double judge(const Planning& planning, const Workload& workload, const Program& program) {
    const Components& components = planning.components;
    return components.cycles(components.encode(planning.graph, workload, program).calls);
}

PlanInputs inputs_for(const Planning& planning, const Workload& workload) {
    const Pipeline& pipeline = planning.pipeline;
    return {workload,
            planning.components.architecture(),
            planning.components.guide(),
            [&](const Program& program) { return judge(planning, workload, program); },
            planning.target,
            {planning.budget_bytes, pipeline.keep_inputs, pipeline.cpu_alignment_bytes,
             pipeline.sram_size_bytes}};
}

} // namespace

Candidate Planning::lower(Form form) const {
    Candidate candidate{form, components.architecture().lower(graph, form)};
    on_lowered(candidate.lowering.workload);
    return candidate;
}

Candidate Planning::replay(Candidate candidate, const Node& saved) const {
    const Workload& workload = candidate.lowering.workload;
    const Schedule schedule = read_schedule(saved, workload);
    try {
        candidate.plan = make_plan(inputs_for(*this, workload), schedule);
    } catch (const ScheduleError& error) {
        throw Error(
            fmt::format("{}: the schedule breaks a rule: {}", *saved.where.source, error.what()));
    }
    return candidate;
}

Candidate Planning::search(Candidate quick) const {
    const auto scheduler = pipeline.scheduler.make<Scheduler>(target);
    const auto schedule = [&](Candidate& candidate) {
        candidate.plan = pipeline.scheduler.guard("scheduling", [&] {
            return make_plan(inputs_for(*this, candidate.lowering.workload), *scheduler);
        });
    };
    schedule(quick);
    const int64_t room = budget_bytes.value_or(pipeline.sram_size_bytes.value_or(INT64_MAX));
    const bool for_size = scheduler->minimises_memory();
    if (!quick.lowering.depends_on_form ||
        !(for_size || pipeline.sram_budget_bytes || quick.plan.sram_bytes > room)) {
        return quick;
    }
    Candidate lean = lower(Form::Lean);
    schedule(lean);
    // Each has had its 1% of tolerance already, so the goal's own measure decides.
    const auto rank = [&](const Candidate& candidate) {
        const int64_t size = candidate.plan.sram_bytes;
        return std::pair(for_size ? size : std::max(size, room),
                         judge(*this, candidate.lowering.workload, candidate.plan.program));
    };
    return std::move(rank(quick) <= rank(lean) ? quick : lean);
}

} // namespace carina
