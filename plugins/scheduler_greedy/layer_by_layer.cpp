// Layer by layer, in the baseline's order. Each task takes the quickest of a few ways to get its
// weights that fits the SRAM left beside its buffers: straight from where they are stored, staged
// whole, or staged in depth slices through a double buffer.
#include "scheduler_greedy/layer_by_layer.hpp"

#include <algorithm>

namespace carina {
namespace {

// Both are tuned, and only roughly, since this scheduler is a baseline.
/// Buffers may fill so many eighths of a dedicated cache; the rest is for staged weights.
constexpr int64_t buffer_eighths = 7;
/// A schedule that does not fit is made again for one part in so many of the budget less. Below
/// half of the budget, nothing is staged.
constexpr int64_t back_off_parts = 16;

/// The SRAM that buffers hold while each task runs.
std::vector<int64_t> buffer_bytes(Problem& problem, const Order& order, const Schedule& schedule) {
    std::vector<int64_t> bytes = problem.live_bytes(order, schedule);
    bytes.pop_back();
    for (int at = 0; at < std::ssize(bytes); ++at) {
        bytes[static_cast<size_t>(at)] += problem.group_bytes(order, {at, at + 1}, schedule);
    }
    return bytes;
}

/// With dedicated SRAM, all buffers rank alike, so the smallest go first.
std::vector<CacheBid> cache_bids(const Problem& problem, const Order& order) {
    std::vector<CacheBid> bids;
    for (const BufferId id : problem.workload().buffers.ids()) {
        if (problem.refuse_cache(order, id).empty()) {
            bids.push_back({.buffer = id, .held = order.lives[id]});
        }
    }
    return bids;
}

/// `hidden_cycles`: for how long a transfer can run before the task starts. Gives its cycles.
double choose_weights(Problem& problem, TaskId id, int64_t room_bytes, double hidden_cycles,
                      Schedule& schedule) {
    const Task& task = problem.workload().tasks[id];
    TaskChoice& choice = schedule.tasks[id];
    TaskChoice best = choice;
    double least = problem.price(id, schedule, false).cycles;
    const int depth = task.output().shape.c;
    for (int slices = 1;
         slices == 1 || (task.depth_granule > 0 && depth / slices >= task.depth_granule / 2);
         slices *= 2) {
        choice = {.slice_depth = slices == 1 ? 0 : divide_up(depth, slices), .staged = true};
        const TaskCost cost = problem.price(id, schedule, false);
        // The first slice may be late. Each later one comes while the one before it is computed.
        const double first = cost.transfer_cycles / slices;
        const double cycles = std::max(first - hidden_cycles, 0.0) + cost.cycles / slices +
                              std::max(cost.cycles, cost.transfer_cycles) * (slices - 1) / slices;
        if (cost.slice_bytes * (slices == 1 ? 1 : 2) <= room_bytes && cycles < least) {
            least = cycles;
            best = choice;
        }
    }
    choice = best;
    return problem.price(id, schedule, false).cycles;
}

Schedule within(Problem& problem, int64_t room_bytes) {
    Schedule schedule = problem.baseline();
    std::vector<TaskId> tasks;
    for (const Group& group : schedule.groups) {
        tasks.push_back(group.tasks.front());
    }
    const Order order = problem.order(tasks);
    fill_cache(problem, cache_bids(problem, order), room_bytes * buffer_eighths / 8, schedule);
    const std::vector<int64_t> held = buffer_bytes(problem, order, schedule);
    double hidden_cycles = 0;
    for (size_t at = 0; at < tasks.size(); ++at) {
        hidden_cycles =
            problem.workload().tasks[tasks[at]].on_npu()
                ? choose_weights(problem, tasks[at], room_bytes - held[at], hidden_cycles, schedule)
                : 0;
    }
    // Equal weights are stored once only if they are sliced alike.
    for (const std::vector<TaskId>& sharers : problem.weight_sharers()) {
        for (const TaskId id : sharers) {
            schedule.tasks[id] =
                schedule.tasks[id].slice_depth == 0 ? schedule.tasks[id] : TaskChoice{};
        }
    }
    return schedule;
}

} // namespace

Schedule layer_by_layer(Problem& problem, int64_t budget) {
    // The sizes are estimates and the allocator leaves gaps, so back off until it does fit.
    for (int64_t room = budget;;
         room = room > budget / 2 ? room - budget / back_off_parts - 1 : 0) {
        Schedule schedule = within(problem, room);
        if (problem.place_transfers(schedule, room == 0 ? 0 : budget, 1) <= budget || room == 0) {
            return schedule;
        }
    }
}

} // namespace carina
