#include "plan/clock.hpp"

#include <set>

namespace carina {

Clock::Clock(const PlanContext& context, const Draft& draft)
    : context_(context), draft_(draft), arrival_(draft.copies.size()) {
    const Target& target = context.usage.target;
    for (const Copy& copy : draft.copies) {
        transfer_cycles_.push_back(context.pricer.transfer_cycles(
            Memory::Constants, target.memory.sram(), context.constants.size_bytes(copy.constant)));
    }
    std::set<ConstantId> tables;
    for (int index = 0; index < draft.step_count(); ++index) {
        const Step& step = draft.step(index);
        TimedStep& timed = steps_.emplace_back();
        if (step.kind == StepKind::Cpu) {
            tables.clear();
            continue;
        }
        const bool repeats = index > 0 && draft.step(index - 1).task == step.task;
        timed.cost = context.pricer.step_cost(draft.schedule, step, repeats);
        bool has_table = false;
        for (const auto& [constant, copy] : draft.sources_of(context.usage.workload, step)) {
            if (context.constants[constant].need.role == ConstantRole::Table) {
                has_table = true;
                if (tables.insert(constant).second) {
                    timed.table_cycles = context.pricer.transfer_cycles(
                        copy ? target.memory.sram() : Memory::Constants, Memory::Internal,
                        context.constants.size_bytes(constant));
                }
            }
        }
        if (!has_table && !target.chip.keeps_tables) {
            tables.clear();
        }
    }
}

void Clock::run_step() {
    const Step& step = draft_.steps[next_];
    const TimedStep& timed = steps_[next_++];
    double start = end_;
    if (step.kind == StepKind::Cpu) {
        start = std::max(start, queue_end_);
    } else {
        for (const Source& source : draft_.sources_of(context_.usage.workload, step)) {
            start = std::max(start, source.copy ? arrival_[*source.copy] : 0);
        }
    }
    if (timed.table_cycles > 0) {
        const bool hidden = context_.usage.target.chip.keeps_tables;
        queue_end_ = std::max(queue_end_, hidden ? start_ : end_) + timed.table_cycles;
        start = std::max(start, queue_end_);
    }
    // The step's own use of the port delays the transfer that is under way.
    if (last_transfer_ && arrival_[*last_transfer_] > start) {
        arrival_[*last_transfer_] += timed.cost.port_cycles;
    }
    queue_end_ = std::max(queue_end_, start) + timed.cost.port_cycles;
    start_ = start;
    end_ = start + timed.cost.cycles;
}

void Clock::transfer(size_t copy, bool beside) {
    queue_end_ = std::max(queue_end_, beside ? start_ : end_) + transfer_cycles_[copy];
    arrival_[copy] = queue_end_;
    last_transfer_ = copy;
}

double draft_cycles(const PlanContext& context, const Draft& draft) {
    std::vector<std::vector<size_t>> starting(draft.steps.size());
    for (size_t copy = 0; copy < draft.copies.size(); ++copy) {
        starting[static_cast<size_t>(draft.copies[copy].start)].push_back(copy);
    }
    Clock clock(context, draft);
    for (int step = 0; step < draft.step_count(); ++step) {
        for (const bool beside : {false, true}) {
            if (beside) {
                clock.run_step();
            }
            for (const size_t copy : starting[static_cast<size_t>(step)]) {
                if (beside == (draft.copies[copy].steps.begin > step)) {
                    clock.transfer(copy, beside);
                }
            }
        }
    }
    return clock.step_end();
}

} // namespace carina
