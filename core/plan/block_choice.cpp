// A job cannot start beside the one before if the two want the same part of the chip's own memory.
// So a task's best block depends on its neighbours'. Every task starts with the block that is best
// alone, and then each in turn answers its neighbours' choices.
#include "plan/block_choice.hpp"

namespace carina {
namespace {

constexpr int passes = 3; ///< Tuned: choices seldom change after the third.

struct TaskBlocks {
    std::vector<BlockOption> options;
    size_t chosen = 0;
    int jobs = 0;
    std::map<TaskId, int> neighbours; ///< How often each other task's job comes next to one of its.
};

double cost_of(const Architecture& architecture, const IdVector<TaskId, TaskBlocks>& all,
               const TaskBlocks& task, const BlockOption& option) {
    double cost = option.score * task.jobs;
    for (const auto& [id, count] : task.neighbours) {
        const BlockOption& other = all[id].options[all[id].chosen];
        if (architecture.buffers_collide(option.job, other.job)) {
            cost += count * (option.drain_cycles + other.drain_cycles) / 2;
        }
    }
    return cost;
}

} // namespace

void choose_blocks(PlanContext& context, const Schedule& given, Draft& draft) {
    IdVector<TaskId, TaskBlocks> all(given.tasks.size());
    for (const TaskId id : all.ids()) {
        int tallest = 0;
        for (const int index : draft.task_steps[id]) {
            tallest = std::max(tallest, draft.step(index).rows.size());
        }
        if (context.usage.workload.tasks[id].on_npu()) {
            all[id].options = context.pricer.blocks_for(given, id, tallest);
            all[id].jobs = static_cast<int>(draft.task_steps[id].size());
        }
    }
    for (int index = 1; index < draft.step_count(); ++index) {
        const Step& a = draft.step(index - 1);
        const Step& b = draft.step(index);
        if (a.task != b.task && a.kind == StepKind::Job && b.kind == StepKind::Job) {
            ++all[a.task].neighbours[b.task];
            ++all[b.task].neighbours[a.task];
        }
    }
    for (int pass = 0; pass < passes; ++pass) {
        for (TaskBlocks& task : all) {
            const auto best =
                std::ranges::min_element(task.options, {}, [&](const BlockOption& option) {
                    return cost_of(context.inputs.architecture, all, task, option);
                });
            task.chosen = static_cast<size_t>(best - task.options.begin());
        }
    }
    for (Step& step : draft.steps) {
        if (step.kind == StepKind::Job) {
            step.block = all[step.task].options[all[step.task].chosen].job.block;
            draft.schedule.tasks[step.task].block = step.block;
        }
    }
}

} // namespace carina
