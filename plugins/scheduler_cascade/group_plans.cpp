#include "group_plans.hpp"

#include <algorithm>

namespace carina::cascade {
namespace {

// All of these are tuned on the benchmark's models; none is a fact of a chip.
/// Below this, a slice's commands and headers cost more than its overlap gains.
constexpr int64_t least_useful_slice_bytes = 1500;
/// So many of the tallest stripe heights cost little to try, even where none will fit.
constexpr int cheap_heights = 2;
/// Packed sizes are estimates, so resident weights get one part in so many to spare.
constexpr int64_t estimate_margin_parts = 50;
/// Less than one part in so many of shared weights is not worth slicing all their tasks for.
constexpr int least_resident_parts = 8;
/// A task with one part in so many of the limit free can stage its weights without being cut.
constexpr int64_t ample_weight_room_parts = 8;
/// Each depth of slice that is tried is at least this many times smaller than the one before,
/// until the room holds `ample_slices` of them. Closer ones cost compile time and differ little.
constexpr int64_t slice_step = 3, ample_slices = 32;

void add_cost(const TaskCost& cost, GroupPlan& plan) {
    plan.cycles += cost.cycles;
    plan.port_cycles += cost.port_cycles;
    plan.transfer_cycles += cost.transfer_cycles;
    plan.held_bytes += cost.slice_bytes;
}

} // namespace

Residents choose_residents(Groupings& groupings, int64_t budget_bytes) {
    Problem& problem = groupings.problem;
    const size_t count = groupings.order.tasks.size();
    Residents residents{IdVector<TaskId, int>(count), std::vector<int64_t>(count),
                        std::vector<double>(count)};
    if (!groupings.features.resident_weights || !groupings.stages()) {
        return residents;
    }
    std::vector<std::vector<TaskId>> sharers = problem.weight_sharers();
    std::ranges::stable_sort(sharers, std::greater{}, &std::vector<TaskId>::size);
    for (const std::vector<TaskId>& tasks : sharers) {
        const auto [first, last] = std::ranges::minmax(
            tasks, {}, [&](TaskId id) { return groupings.order.positions[id]; });
        const Range life{groupings.order.positions[first], groupings.order.positions[last] + 1};
        int64_t room = budget_bytes;
        for (int at = life.begin; at < life.end; ++at) {
            room = std::min(room, budget_bytes - groupings.peak_bytes({at, at + 1}, {}) -
                                      residents.bytes[static_cast<size_t>(at)]);
        }
        groupings.choices.tasks[first].staged = true;
        const TaskCost cost = problem.price(first, groupings.choices, false);
        groupings.choices.tasks[first].staged = false;
        if (cost.staged_bytes == 0) {
            continue; // They stay in SRAM between inferences.
        }
        const Task& task = problem.workload().tasks[first];
        const int full = task.output().shape.c;
        const int64_t bytes = cost.staged_bytes + cost.staged_bytes / estimate_margin_parts;
        const int depth = bytes <= room
                              ? full
                              : static_cast<int>(full * std::max<int64_t>(room, 0) / bytes) /
                                    task.depth_granule * task.depth_granule;
        if (depth * least_resident_parts < full) {
            continue;
        }
        for (const TaskId id : tasks) {
            residents.depth[id] = depth;
        }
        for (int at = life.begin; at < life.end; ++at) {
            residents.bytes[static_cast<size_t>(at)] += bytes * depth / full;
        }
        residents.load_cycles[static_cast<size_t>(life.begin)] +=
            cost.transfer_cycles * depth / full;
    }
    return residents;
}

GroupPlanner::GroupPlanner(Groupings& groupings, const Residents& residents)
    : groupings_(groupings), residents_(residents), stages_(groupings.stages()),
      shares_weights_(groupings.order.tasks.size()) {
    for (const std::vector<TaskId>& tasks : groupings.problem.weight_sharers()) {
        for (const TaskId id : tasks) {
            shares_weights_[id] = 1;
        }
    }
}

void GroupPlanner::choose(TaskId task, bool staged, int slice_depth, TaskChoice& choice) const {
    choice.staged = staged;
    choice.slice_depth = slice_depth;
    if (residents_.depth[task] > 0) {
        choice.slice_depth = residents_.depth[task];
        choice.loads = {{ConstantRole::Weights, 0, LoadMode::Kept}};
    }
}

TaskCost GroupPlanner::price(int position, bool staged, int slice_depth, bool grouped) {
    const TaskId task = groupings_.task(position);
    choose(task, staged, slice_depth, groupings_.choices.tasks[task]);
    return groupings_.problem.price(task, groupings_.choices, grouped);
}

void GroupPlanner::apply(const GroupPlan& plan, Schedule& schedule) const {
    groupings_.apply(plan.positions, plan.striping, schedule);
    for (int at = plan.positions.begin; at < plan.positions.end; ++at) {
        const bool staged = (plan.staged >> (at - plan.positions.begin) & 1) != 0;
        choose(groupings_.task(at), staged, plan.slice_depth, schedule.tasks[groupings_.task(at)]);
    }
    // With room for one slice only, each transfer starts at the step that reads it.
    const TaskId first = groupings_.task(plan.positions.begin);
    const int batch =
        plan.takes_turns ? groupings_.problem.workload().tasks[first].output().shape.n : 0;
    for (int slice = residents_.depth[first] > 0 ? 1 : 0; plan.takes_turns && slice < plan.slices;
         ++slice) {
        schedule.tasks[first].loads.push_back(
            {ConstantRole::Weights, slice, LoadMode::Staged, StepName{first, slice * batch}});
    }
}

bool GroupPlanner::is_crowded(int position, int64_t limit_bytes) {
    const GroupPlan whole = start({position, position + 1}, {});
    const int64_t wanted = stages_ ? price(position, true, 0, false).staged_bytes : 0;
    groupings_.reset(whole.positions);
    const Task& task = groupings_.problem.workload().tasks[groupings_.task(position)];
    const int64_t two_slices = wanted > 0 && task.depth_granule > 0
                                   ? 2 * wanted * task.depth_granule / task.output().shape.c
                                   : 0;
    return whole.peak_bytes +
               std::min(wanted, std::max(limit_bytes / ample_weight_room_parts, two_slices)) >
           limit_bytes;
}

GroupPlan GroupPlanner::start(Range positions, Striping striping) {
    GroupPlan plan{positions, striping};
    for (auto at = static_cast<size_t>(positions.begin); at < static_cast<size_t>(positions.end);
         ++at) {
        plan.peak_bytes = std::max(plan.peak_bytes, residents_.bytes[at]);
        plan.transfer_cycles += residents_.load_cycles[at];
    }
    plan.peak_bytes += groupings_.peak_bytes(positions, striping);
    return plan;
}

// Slices are a power of two deep, as good blocks are. Shared weights are never sliced, so that they
// are stored once.
void GroupPlanner::add_whole_task(int position, int64_t limit_bytes,
                                  std::vector<GroupPlan>& plans) {
    const GroupPlan empty = start({position, position + 1}, {});
    const int64_t room = limit_bytes - empty.peak_bytes;
    if (room < 0) {
        return;
    }
    const TaskId id = groupings_.task(position);
    const Task& task = groupings_.problem.workload().tasks[id];
    const auto add_plan = [&](bool staged, int depth) {
        const TaskCost cost = price(position, staged, depth, false);
        GroupPlan plan = empty;
        add_cost(cost, plan);
        plan.staged = staged ? 1 : 0;
        plan.slice_depth = depth;
        const int used_depth = groupings_.choices.tasks[id].slice_depth;
        plan.slices = staged && used_depth > 0 ? divide_up(task.output().shape.c, used_depth) : 1;
        plan.takes_turns = std::min(cost.slice_bytes * 2, cost.staged_bytes) > room;
        if (cost.slice_bytes <= room) {
            plans.push_back(plan);
        }
        return cost;
    };
    const int64_t bytes = add_plan(false, 0).constant_bytes;
    if (stages_ && bytes > 0) {
        add_plan(true, 0);
    }
    if (stages_ && task.depth_granule > 0 && shares_weights_[id] == 0) {
        const int full = task.output().shape.c;
        int depth = task.depth_granule;
        while (depth * 2 < full) {
            depth *= 2;
        }
        // The deepest slices that fit twice, and ever shallower ones.
        for (int64_t most = room / 2; depth >= task.depth_granule && depth < full; depth /= 2) {
            const int64_t slice_bytes = bytes * depth / full;
            const bool last = depth == task.depth_granule ||
                              slice_bytes < std::min(2 * least_useful_slice_bytes, room / 2);
            if (slice_bytes <= most || (last && slice_bytes <= room)) {
                add_plan(true, depth);
                most = slice_bytes / slice_step;
                if (last || slice_bytes * ample_slices < room) {
                    break;
                }
            }
        }
    }
    groupings_.reset(empty.positions);
}

// Every stripe reads the weights again, so they stay in SRAM for the whole group. If not all fit,
// those go first that save the most for their size.
void GroupPlanner::add_striped(Range positions, Striping striping, int64_t limit_bytes,
                               std::vector<GroupPlan>& plans) {
    GroupPlan plan = start(positions, striping);
    int64_t room = limit_bytes - plan.peak_bytes;
    groupings_.apply(positions, striping, groupings_.choices);
    const bool grouped = positions.size() > 1;
    const bool staged = stages_ && groupings_.features.resident_weights;
    std::vector<TaskCost> costs;
    for (int at = positions.begin; at < positions.end; ++at) {
        room -= costs.emplace_back(price(at, staged, 0, grouped)).staged_bytes;
    }
    plan.staged = staged ? ~uint64_t{0} : 0;
    if (room < 0) {
        std::vector<std::pair<double, size_t>> losses;
        std::vector<TaskCost> direct(costs.size());
        for (size_t i = 0; i < costs.size(); ++i) {
            if (costs[i].staged_bytes > 0) {
                direct[i] = price(positions.begin + static_cast<int>(i), false, 0, grouped);
                losses.emplace_back((direct[i].cycles - costs[i].cycles) /
                                        static_cast<double>(costs[i].staged_bytes),
                                    i);
            }
        }
        std::ranges::sort(losses, std::greater{});
        room = limit_bytes - plan.peak_bytes;
        for (const auto& [loss, i] : losses) {
            if (costs[i].staged_bytes <= room) {
                room -= costs[i].staged_bytes;
            } else {
                costs[i] = direct[i];
                plan.staged &= ~(uint64_t{1} << i);
            }
        }
    }
    for (TaskCost& cost : costs) {
        cost.slice_bytes = cost.staged_bytes;
        add_cost(cost, plan);
    }
    groupings_.reset(positions);
    plans.push_back(plan);
}

void GroupPlanner::add(Range positions, int64_t limit_bytes, bool crowded,
                       std::vector<GroupPlan>& plans) {
    if (positions.size() == 1) {
        add_whole_task(positions.begin, limit_bytes, plans);
        if (!crowded) {
            return;
        }
    }
    const std::vector<int> heights = groupings_.heights(positions);
    for (const bool in_proportion : {false, true}) {
        if (in_proportion && !groupings_.has_unequal_heights(positions)) {
            break;
        }
        // Taller stripes are quicker, but lower ones leave more room for weights.
        for (auto rows = heights.begin(); rows != heights.end(); ++rows) {
            if (start(positions, {*rows, in_proportion}).peak_bytes <= limit_bytes) {
                add_striped(positions, {*rows, in_proportion}, limit_bytes, plans);
            } else if (rows - heights.begin() >= cheap_heights &&
                       groupings_.least_peak_bytes(positions) > limit_bytes) {
                return;
            }
        }
    }
}

} // namespace carina::cascade
