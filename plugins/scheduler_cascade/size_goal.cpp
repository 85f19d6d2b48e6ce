// What counts as a schedule's size depends on the board, and how slow it may be on the user.
#include "size_goal.hpp"

#include "small_finalists.hpp"
#include "speed_goal.hpp"

#include <algorithm>

namespace carina::cascade {
namespace {

/// A cache up to the size of the arena costs nothing; see `counted_bytes`.
void add_with_cache(Problem& problem, const Features& features, const Order& order,
                    int64_t budget_bytes, std::vector<Finalist>& finalists) {
    const int64_t most =
        std::min(budget_bytes, problem.evaluate(finalists[0].schedule).arena_bytes);
    add_fast_finalists(problem, features, order, most, finalists);
    // That search passes over a cache that looks slower, though it may leave less in the arena.
    add_finalists_between(problem, features, order, {most / 4, most}, finalists);
}

/// The commands lie in SRAM too, and each stripe has its own. So a larger arena may need less.
int64_t command_bytes(Problem& problem, const Schedule& schedule) {
    const Chip& chip = problem.target().chip;
    const int64_t tasks = std::ssize(schedule.tasks),
                  jobs = std::ssize(problem.evaluate(schedule).step_tasks);
    return tasks * chip.job_command_bytes +
           (jobs - tasks) * (chip.job_command_bytes + chip.repeat_command_bytes) / 2;
}

void add_with_fewer_commands(Problem& problem, const Features& features, const Order& order,
                             int64_t budget_bytes, std::vector<Finalist>& finalists) {
    const int64_t least = finalists[0].sram_bytes;
    const int64_t most = least + command_bytes(problem, finalists[0].schedule) -
                         command_bytes(problem, problem.baseline());
    add_finalists_between(problem, features, order, {least, std::min(most, budget_bytes)},
                          finalists);
}

/// The runtime reserves room for a cache in the arena too, so the size is the larger of them.
int64_t counted_bytes(Problem& problem, const Finalist& finalist) {
    const MemorySystem& memory = problem.target().memory;
    if (memory.sram() == Memory::Cache) {
        return std::max(finalist.sram_bytes, problem.evaluate(finalist.schedule).arena_bytes);
    }
    return finalist.sram_bytes +
           (memory.has_commands_in_sram() ? command_bytes(problem, finalist.schedule) : 0);
}

/// Of finalists that are all within the budget.
Schedule smallest_of(Problem& problem, std::vector<Finalist> finalists) {
    std::vector<int64_t> sizes;
    sizes.reserve(finalists.size());
    for (const Finalist& finalist : finalists) {
        sizes.push_back(counted_bytes(problem, finalist));
    }
    const int64_t least = std::ranges::min(sizes);
    for (size_t i = 0; i < sizes.size(); ++i) {
        // The goal's tolerance is not spent on a cache, which would take it from both memories.
        const bool outgrows =
            problem.target().memory.sram() == Memory::Cache && finalists[i].sram_bytes > least;
        finalists[i].sram_bytes = outgrows ? INT64_MAX : sizes[i];
    }
    return best_of(std::move(finalists), true, INT64_MAX);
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
    if (memory.sram() == Memory::Cache) {
        add_with_cache(problem, features, orders[0], budget_bytes, finalists);
    } else if (memory.has_commands_in_sram()) {
        add_with_fewer_commands(problem, features, orders[0], budget_bytes, finalists);
    }
    if (most_slowdown > 0) {
        bound_slowdown(problem, features, orders[0], budget_bytes, most_slowdown, finalists);
    }
    const auto is_over = [&](const Finalist& each) { return each.sram_bytes > budget_bytes; };
    if (std::ranges::all_of(finalists, is_over)) {
        return best_of(std::move(finalists), true, budget_bytes);
    }
    std::erase_if(finalists, is_over);
    return smallest_of(problem, std::move(finalists));
}

} // namespace carina::cascade
