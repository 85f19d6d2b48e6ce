#include "plan/events.hpp"

#include <algorithm>
#include <set>

namespace carina {

EventMaker::EventMaker(const PlanContext& context, const Draft& draft)
    : context_(context), draft_(draft), jobs_(draft.steps.size()), tables_(draft.steps.size()),
      issue_numbers_(draft.copies.size()) {
    const Target& target = context.usage.target;
    std::set<ConstantId> loaded;
    for (size_t index = 0; index < draft.steps.size(); ++index) {
        const Step& step = draft.steps[index];
        if (step.kind == StepKind::Cpu) {
            loaded.clear();
            continue;
        }
        jobs_[index] = context.pricer.job_of(draft.schedule, step);
        bool has_table = false;
        for (const auto& [constant, copy, resident] :
             draft.sources_of(context.usage.workload, step)) {
            const bool is_table = context.constants[constant].need.role == ConstantRole::Table;
            has_table = has_table || is_table;
            if (is_table && loaded.insert(constant).second) {
                tables_[index] = {copy || resident ? target.memory.sram() : Memory::Constants,
                                  Memory::Internal, context.constants.size_bytes(constant)};
            }
        }
        if (!has_table && !target.chip.keeps_tables) {
            loaded.clear();
        }
    }
}

Transfer EventMaker::transfer(size_t copy) const {
    return {Memory::Constants, context_.usage.target.memory.sram(),
            context_.constants.size_bytes(draft_.copies[copy].constant)};
}

void EventMaker::add_step(int index, Trace& events) {
    const Chip& chip = context_.usage.target.chip;
    const Step& step = draft_.step(index);
    if (step.kind == StepKind::Cpu) {
        events.insert(events.end(), {{Wait{true, 0}}, {Wait{false, 0}}});
        arrived_ = issued_;
        return;
    }
    int needed = arrived_;
    for (const Source& source : draft_.sources_of(context_.usage.workload, step)) {
        needed = std::max(needed, source.copy ? issue_numbers_[*source.copy] : 0);
    }
    if (const std::optional<Transfer>& table = tables_[static_cast<size_t>(index)]) {
        events.push_back({Wait{false, chip.keeps_tables ? 1 : 0}});
        events.push_back({*table, chip.transfer_command_bytes});
        needed = ++issued_;
    }
    if (needed > arrived_) {
        events.push_back({Wait{true, issued_ - needed}});
        arrived_ = needed;
    }
    const bool repeats = index > 0 && draft_.step(index - 1).task == step.task;
    events.push_back({job(index), repeats ? chip.repeat_command_bytes : chip.job_command_bytes});
}

void EventMaker::add_transfer(size_t copy, bool beside, Trace& events) {
    events.push_back({Wait{false, beside ? 1 : 0}});
    events.push_back({transfer(copy), context_.usage.target.chip.transfer_command_bytes});
    issue_numbers_[copy] = ++issued_;
}

std::vector<TimedStep> time_draft(const PlanContext& context, const Draft& draft) {
    std::vector<std::vector<size_t>> starting(draft.steps.size());
    for (size_t copy = 0; copy < draft.copies.size(); ++copy) {
        starting[static_cast<size_t>(draft.copies[copy].start)].push_back(copy);
    }
    EventMaker maker(context, draft);
    Trace events;
    std::vector<TimedStep> steps;
    std::vector<size_t> event_of_step;
    const auto note = [&](StepKind kind, TaskId task, Range rows, Range channels) {
        steps.push_back({kind, task, rows, channels});
        event_of_step.push_back(events.size() - 1);
    };
    for (int index = 0; index < draft.step_count(); ++index) {
        for (const bool beside : {false, true}) {
            if (const Step& step = draft.step(index); beside) {
                maker.add_step(index, events);
                note(step.kind, step.task, step.rows, step.channels);
            }
            for (const size_t copy : starting[static_cast<size_t>(index)]) {
                if (beside == (draft.copies[copy].steps.begin > index)) {
                    maker.add_transfer(copy, beside, events);
                    note(StepKind::Transfer, draft.copies[copy].task, {}, {});
                }
            }
        }
    }
    const Timing timing = context.inputs.guide.time(events);
    for (size_t i = 0; i < steps.size(); ++i) {
        const EventTime& time = timing.events[event_of_step[i]];
        steps[i].start = steps[i].kind == StepKind::Cpu ? time.end : time.start;
        steps[i].end = time.end;
        steps[i].cycles = time.cycles;
    }
    return steps;
}

} // namespace carina
