#include "finalist.hpp"

#include "buffer_choices.hpp"

#include <algorithm>
#include <cmath>

namespace carina::cascade {
namespace {

/// Bricks may not grow a group into the last 32nd of the limit. Tuned: the allocator leaves gaps,
/// and a finalist that does not fit costs another search.
constexpr int64_t usable_32nds = 31;

Schedule schedule_of(const Route& route) {
    Groupings& groupings = *route.groupings;
    const GroupPlanner planner(groupings, route.residents);
    Schedule schedule = groupings.choices;
    for (const GroupPlan& plan : route.plans) {
        planner.apply(plan, schedule);
        const auto tasks = groupings.order.tasks.begin();
        schedule.groups.push_back({{tasks + plan.positions.begin, tasks + plan.positions.end}});
    }
    return schedule;
}

/// Gives dense buffers bricks where that is quicker and the groups still fit.
void use_bricks_where_quicker(const Route& route, int64_t limit_bytes, Schedule& schedule) {
    Problem& problem = route.groupings->problem;
    const Order& order = route.groupings->order;
    const std::vector<GroupPlan>& plans = route.plans;
    std::vector<int64_t> spare;
    for (const GroupPlan& plan : plans) {
        // Of several slices, two are held at once.
        spare.push_back(limit_bytes * usable_32nds / 32 - plan.peak_bytes -
                        plan.held_bytes * std::min(plan.slices, 2));
    }
    for (const BufferId id : problem.workload().buffers.ids()) {
        const Buffer& buffer = problem.workload().buffers[id];
        std::optional<Layout>& layout = schedule.buffers[id].layout;
        if (layout != Layout::Dense || !buffer.may_be_bricks || order.lives[id].empty() ||
            buffer.shape.elements() == buffer.shape.c) {
            continue;
        }
        const double dense_cycles = users_cycles(problem, id, schedule);
        const int64_t dense_bytes = problem.buffer_bytes(id, schedule);
        layout = Layout::Bricks;
        bool better = users_cycles(problem, id, schedule) < dense_cycles * (1 - least_brick_saving);
        const int64_t growth =
            schedule.buffers[id].memory.value_or(Memory::Arena) == problem.target().memory.sram()
                ? problem.buffer_bytes(id, schedule) - dense_bytes
                : 0;
        std::vector<std::pair<size_t, int64_t>> changes;
        const Range life = order.lives[id];
        auto at = std::ranges::upper_bound(plans, life.begin, {},
                                           [](const GroupPlan& s) { return s.positions.end; });
        for (; better && at != plans.end() && at->positions.meets(life); ++at) {
            const int64_t with = problem.group_bytes(order, at->positions, schedule);
            layout = Layout::Dense;
            const int64_t change = with - problem.group_bytes(order, at->positions, schedule) +
                                   (life.begin < at->positions.begin ? growth : 0);
            layout = Layout::Bricks;
            changes.emplace_back(static_cast<size_t>(at - plans.begin()), change);
            better = change <= std::max<int64_t>(spare[changes.back().first], 0);
        }
        layout = better ? Layout::Bricks : Layout::Dense;
        for (const auto& [plan, change] : changes) {
            spare[plan] -= better ? change : 0;
        }
    }
}

/// Runs every second one of neighbouring striped groups from the bottom up. An output starts a few
/// rows before the input that it overwrites, so groups that all run downwards drift through memory.
/// False if no group changes.
bool alternate_directions(const Route& route, Schedule& schedule) {
    bool changed = false;
    for (size_t i = 1; i < route.plans.size(); ++i) {
        if (route.plans[i].striping.rows > 0 && route.plans[i - 1].striping.rows > 0) {
            schedule.groups[i].bottom_up = !schedule.groups[i - 1].bottom_up;
            changed = true;
        }
    }
    return changed;
}

} // namespace

Finalist make_finalist(const Route& route, int64_t limit_bytes) {
    if (std::isinf(route.cycles)) {
        return {};
    }
    Problem& problem = route.groupings->problem;
    const Features& features = route.groupings->features;
    const auto place = [&](Schedule schedule) {
        const int64_t size =
            problem.place_transfers(schedule, limit_bytes, features.prefetch_far ? INT32_MAX : 1);
        return Finalist{std::move(schedule), size};
    };
    Schedule schedule = schedule_of(route);
    if (features.choose_layouts) {
        use_bricks_where_quicker(route, limit_bytes, schedule);
    }
    Finalist best = place(schedule);
    if (best.sram_bytes > limit_bytes && features.overwrite_rows &&
        alternate_directions(route, schedule)) {
        if (Finalist other = place(std::move(schedule)); other.sram_bytes < best.sram_bytes) {
            best = std::move(other);
        }
    }
    return best;
}

Schedule best_of(std::vector<Finalist> finalists, bool for_size, int64_t budget_bytes) {
    const auto size = [](const Finalist& f) { return static_cast<double>(f.sram_bytes); };
    const auto goal = [&](const Finalist& f) { return for_size ? size(f) : f.cycles; };
    double least = std::numeric_limits<double>::infinity();
    for (const Finalist& finalist : finalists) {
        least = finalist.sram_bytes <= budget_bytes ? std::min(least, goal(finalist)) : least;
    }
    const auto rank = [&](const Finalist& f) {
        return std::tuple(std::max(f.sram_bytes, budget_bytes), goal(f) > least * goal_tolerance,
                          for_size ? f.cycles : size(f), goal(f));
    };
    return std::move(std::ranges::min_element(finalists, {}, rank)->schedule);
}

} // namespace carina::cascade
