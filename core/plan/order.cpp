#include "plan/order.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace carina {
namespace {

struct Runs {
    std::vector<TaskId> tasks;
    int npu_calls = 0;
};

/// Stays on one processor for as long as it has a task that is ready, which no order that starts
/// on the same processor can better.
Runs runs_starting_on(const Usage& usage, bool npu) {
    const auto& tasks = usage.workload.tasks;
    IdVector<TaskId, size_t> waiting(tasks.size());
    IdVector<TaskId, std::vector<TaskId>> successors(tasks.size());
    std::array<std::set<TaskId>, 2> ready;
    const auto ready_on = [&](bool on_npu) -> std::set<TaskId>& { return ready[on_npu ? 1 : 0]; };
    for (const TaskId id : tasks.ids()) {
        waiting[id] = usage.predecessors[id].size();
        for (const TaskId before : usage.predecessors[id]) {
            successors[before].push_back(id);
        }
        if (waiting[id] == 0) {
            ready_on(tasks[id].on_npu()).insert(id);
        }
    }
    Runs runs;
    for (; runs.tasks.size() < tasks.size(); npu = !npu) {
        std::set<TaskId>& here = ready_on(npu);
        runs.npu_calls += npu && !here.empty() ? 1 : 0;
        while (!here.empty()) {
            const TaskId id = here.extract(here.begin()).value();
            runs.tasks.push_back(id);
            for (const TaskId next : successors[id]) {
                if (--waiting[next] == 0) {
                    ready_on(tasks[next].on_npu()).insert(next);
                }
            }
        }
    }
    return runs;
}

Range life_of(const Usage& usage, const Order& order, BufferId buffer) {
    Range life;
    for (const TaskId user : usage.users[buffer]) {
        life = hull(life, {order.positions[user], order.positions[user] + 1});
    }
    const BufferRole role = usage.workload.buffers[buffer].role;
    if (role == BufferRole::Input || role == BufferRole::State) {
        life = {-1, std::max(life.end, 1)};
    }
    if (role == BufferRole::Output || role == BufferRole::State ||
        (role == BufferRole::Input && usage.limits.keep_inputs)) {
        life.end = static_cast<int>(order.tasks.size()) + 1;
    }
    return life;
}

} // namespace

std::vector<TaskId> order_with_few_switches(const Usage& usage) {
    Runs given;
    bool on_npu = false;
    for (const TaskId id : usage.workload.tasks.ids()) {
        given.npu_calls += usage.workload.tasks[id].on_npu() && !on_npu ? 1 : 0;
        on_npu = usage.workload.tasks[id].on_npu();
        given.tasks.push_back(id);
    }
    return std::ranges::min({given, runs_starting_on(usage, true), runs_starting_on(usage, false)},
                            {}, &Runs::npu_calls)
        .tasks;
}

Order make_order(const Usage& usage, std::vector<TaskId> tasks) {
    const auto& all = usage.workload.tasks;
    Order order{.tasks = std::move(tasks)};
    order.positions.assign(all.size(), -1);
    int position = 0;
    for (const TaskId id : order.tasks) {
        if (!all.contains(id)) {
            throw ScheduleError(fmt::format("a group names task number {}, but there are only {}",
                                            static_cast<int>(id), all.size()));
        }
        if (order.positions[id] >= 0) {
            throw ScheduleError(fmt::format("task {} is listed twice", all[id].id));
        }
        order.positions[id] = position++;
    }
    for (const TaskId id : all.ids()) {
        if (order.positions[id] < 0) {
            throw ScheduleError(fmt::format("task {} is in no group", all[id].id));
        }
        for (const TaskId before : usage.predecessors[id]) {
            if (order.positions[before] > order.positions[id]) {
                throw ScheduleError(fmt::format("task {} comes before task {}, on which it depends",
                                                all[id].id, all[before].id));
            }
        }
    }
    for (const BufferId buffer : usage.workload.buffers.ids()) {
        order.lives.push_back(life_of(usage, order, buffer));
    }
    return order;
}

} // namespace carina
