// What counts as a schedule's size depends on the board, and how slow it may be on the user.
#include "size_goal.hpp"

#include "small_finalists.hpp"
#include "speed_goal.hpp"

#include <algorithm>

namespace carina::cascade {
namespace {

/// The runtime reserves room for the cache in the arena too, so the size is the larger of them.
std::vector<Finalist> with_cache(Problem& problem, const Features& features, const Order& order,
                                 int64_t budget_bytes, std::vector<Finalist> finalists) {
    const int64_t uncached = problem.evaluate(finalists[0].schedule).arena_bytes;
    add_fast_finalists(problem, features, order, std::min(budget_bytes, uncached), finalists);
    for (Finalist& finalist : finalists) {
        finalist.sram_bytes =
            std::max(finalist.sram_bytes, problem.evaluate(finalist.schedule).arena_bytes);
    }
    return finalists;
}

/// The commands lie in SRAM too, and each stripe has its own. So a larger arena may need less.
int64_t command_bytes(Problem& problem, const Schedule& schedule) {
    const Chip& chip = problem.target().chip;
    const int64_t tasks = std::ssize(schedule.tasks),
                  jobs = std::ssize(problem.evaluate(schedule).step_tasks);
    return tasks * chip.job_command_bytes +
           (jobs - tasks) * (chip.job_command_bytes + chip.repeat_command_bytes) / 2;
}

void count_commands(Problem& problem, const Features& features, const Order& order,
                    int64_t budget_bytes, std::vector<Finalist>& finalists) {
    const int64_t least = finalists[0].sram_bytes;
    const int64_t most = least + command_bytes(problem, finalists[0].schedule) -
                         command_bytes(problem, problem.baseline());
    add_finalists_between(problem, features, order, {least, std::min(most, budget_bytes)},
                          finalists);
    std::erase_if(finalists, [&](const Finalist& each) { return each.sram_bytes > budget_bytes; });
    for (Finalist& finalist : finalists) {
        finalist.sram_bytes += command_bytes(problem, finalist.schedule);
    }
}

/// Leaves only the finalists that are within `max_slowdown` of the quickest.
void bound_slowdown(Problem& problem, const Features& features, const Order& order,
                    int64_t budget_bytes, double most_slowdown, std::vector<Finalist>& finalists) {
    std::vector<Finalist> more;
    add_fast_finalists(problem, features, order, budget_bytes, more);
    if (more.empty()) {
        return;
    }
    const Finalist& quickest = *std::ranges::min_element(more, {}, &Finalist::cycles);
    const double most_cycles = quickest.cycles * std::max(most_slowdown, 1.0);
    add_finalists_between(
        problem, features, order,
        {std::ranges::min(finalists, {}, &Finalist::sram_bytes).sram_bytes, quickest.sram_bytes},
        more);
    std::ranges::move(more, std::back_inserter(finalists));
    std::erase_if(finalists, [&](const Finalist& each) { return each.cycles > most_cycles; });
}

} // namespace

Schedule smallest_schedule(Problem& problem, const Features& features,
                           const std::vector<Order>& orders, int64_t budget_bytes,
                           double most_slowdown) {
    const MemorySystem& memory = problem.target().memory;
    std::vector<Finalist> finalists;
    for (const Variant& cut : add_small_finalists(problem, features, orders, finalists)) {
        add_small_finalists(*cut.problem, features, {cut.order}, finalists);
    }
    // The finalists' sizes may come to count more than the budget bounds.
    int64_t most_bytes = budget_bytes;
    if (memory.sram() == Memory::Cache) {
        most_bytes = INT64_MAX;
        finalists = with_cache(problem, features, orders[0], budget_bytes, std::move(finalists));
    } else if (memory.has_commands_in_sram() && finalists[0].sram_bytes <= budget_bytes) {
        most_bytes = INT64_MAX;
        count_commands(problem, features, orders[0], budget_bytes, finalists);
    }
    if (most_slowdown > 0) {
        bound_slowdown(problem, features, orders[0], budget_bytes, most_slowdown, finalists);
    }
    return best_of(std::move(finalists), true, most_bytes);
}

} // namespace carina::cascade
