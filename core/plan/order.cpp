#include "plan/order.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace carina {
namespace {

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
