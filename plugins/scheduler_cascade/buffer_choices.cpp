#include "buffer_choices.hpp"

#include <algorithm>

namespace carina::cascade {

Schedule smallest_layouts(const Problem& problem, const Features& features) {
    const Workload& workload = problem.workload();
    Schedule choices = problem.baseline();
    choices.groups.clear();
    choices.tight_rings = features.tight_rings;
    choices.dense_rings = features.dense_rings;
    choices.overwrite_rows = features.overwrite_rows;
    for (const BufferId id : workload.buffers.ids()) {
        const Buffer& buffer = workload.buffers[id];
        const bool unpadded = buffer.shape.c % problem.target().chip.brick_depth == 0;
        const bool bricks = buffer.may_be_bricks && (unpadded || !features.choose_layouts);
        choices.buffers[id].layout = bricks ? Layout::Bricks : Layout::Dense;
    }
    // A task can only overwrite an input of its output's layout.
    for (auto task = workload.tasks.rbegin();
         task != workload.tasks.rend() && features.choose_layouts; ++task) {
        if (task->on_npu() && allows_in_place(*task) &&
            choices.buffers[task->output().buffer].layout == Layout::Dense) {
            for (const View& input : task->inputs) {
                if (input.shape == task->output().shape &&
                    problem.users(input.buffer).size() == 2) {
                    choices.buffers[input.buffer].layout = Layout::Dense;
                }
            }
        }
    }
    return choices;
}

double users_cycles(Problem& problem, BufferId buffer, const Schedule& choices) {
    double cycles = 0;
    for (const TaskId user : problem.users(buffer)) {
        cycles += problem.price(user, choices, false).cycles;
    }
    return cycles;
}

Schedule fastest_layouts(Problem& problem, Schedule choices) {
    const Workload& workload = problem.workload();
    const auto unstaged = choices.tasks;
    for (TaskChoice& choice : choices.tasks) {
        choice.staged = true;
    }
    for (const BufferId id : workload.buffers.ids()) {
        std::optional<Layout>& layout = choices.buffers[id].layout;
        // One pixel lies the same way in both layouts.
        if (layout == Layout::Dense && workload.buffers[id].may_be_bricks &&
            workload.buffers[id].shape.elements() > workload.buffers[id].shape.c) {
            const double dense = users_cycles(problem, id, choices);
            layout = Layout::Bricks;
            layout = users_cycles(problem, id, choices) < dense * (1 - least_brick_saving)
                         ? Layout::Bricks
                         : Layout::Dense;
        }
    }
    choices.tasks = unstaged;
    return choices;
}

std::vector<CacheBid> cache_bids(const Problem& problem, const Order& order) {
    std::vector<CacheBid> bids;
    for (const BufferId id : problem.workload().buffers.ids()) {
        const Range life = order.lives[id];
        if (!life.empty() && problem.refuse_cache(order, id).empty()) {
            const double idleness = life.size() / static_cast<double>(problem.users(id).size());
            const Range cuts{life.begin + 1, std::max(life.end, life.begin + 2)};
            bids.push_back({idleness, id, cuts});
        }
    }
    return bids;
}

} // namespace carina::cascade
