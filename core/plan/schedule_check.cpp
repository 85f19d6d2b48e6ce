#include "plan/schedule_check.hpp"

#include "plan/order.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

namespace carina {
namespace {

void check_task(const Usage& usage, const Task& task, const TaskChoice& choice) {
    const auto refuse = [&](std::string_view reason) {
        return ScheduleError(fmt::format("task {} {}", task.id, reason));
    };
    if (choice.stripe_rows < 0 || choice.slice_depth < 0) {
        throw refuse("has a negative stripe height or slice depth");
    }
    if (!task.on_npu() && (choice.block || !choice.loads.empty())) {
        throw refuse("runs on the CPU, so it can have neither a block nor loads");
    }
    for (const Load& load : choice.loads) {
        if (load.role > ConstantRole::Table || load.mode > LoadMode::Resident) {
            throw refuse("has a load of an unknown role or mode");
        }
        if (load.mode == LoadMode::Resident &&
            usage.target.memory.region_for(RegionUse::Resident) == 0) {
            throw refuse("has a resident constant, which needs --resident");
        }
        const auto same = [&](const Load& other) {
            return other.role == load.role && other.slice == load.slice;
        };
        if (std::ranges::count_if(choice.loads, same) > 1) {
            throw refuse("has two loads for one constant");
        }
    }
}

void check_buffer(const Usage& usage, const Order& order, BufferId id, const BufferChoice& choice) {
    const Buffer& buffer = usage.workload.buffers[id];
    const auto refuse = [&](std::string_view what, std::string_view reason) {
        return ScheduleError(
            fmt::format("buffer '{}' cannot be {}: {}", buffer.name, what, reason));
    };
    const Layout layout = choice.layout.value_or(Layout::Dense);
    if (layout != Layout::Dense && (layout != Layout::Bricks || !buffer.may_be_bricks)) {
        throw refuse("in that layout", buffer.tensor ? "the CPU sees it, so it must be dense"
                                                     : "its views need it to be dense");
    }
    const Memory usual = buffer.role == BufferRole::Constant ? Memory::Constants : Memory::Arena;
    const Memory memory = choice.memory.value_or(usual);
    if (memory == Memory::Cache) {
        if (const std::string_view reason = refuse_cache(usage, order, id); !reason.empty()) {
            throw refuse("in the cache", reason);
        }
    } else if (memory != usual) {
        throw refuse("in that memory", buffer.role == BufferRole::Constant
                                           ? "it is a constant, which a load can stage"
                                           : "it is written, so it needs the arena or the cache");
    }
}

} // namespace

std::string_view refuse_grouping(const Usage& usage, TaskId task) {
    if (!usage.workload.tasks[task].on_npu()) {
        return "it runs on the CPU";
    }
    for (const Touch& touch : usage.of_task[task]) {
        if (usage.workload.buffers[touch.view->buffer].role == BufferRole::State) {
            return "it touches state, whose reads and writes must keep their order";
        }
    }
    return {};
}

std::string_view refuse_cache(const Usage& usage, const Order& order, BufferId buffer) {
    const Buffer& b = usage.workload.buffers[buffer];
    if (usage.target.memory.sram() != Memory::Cache) {
        return "only the dedicated-sram memory mode has one";
    }
    if (b.role == BufferRole::Constant) {
        return "it is a constant, which a load can stage";
    }
    if (b.tensor || b.role != BufferRole::Temporary) {
        return "the CPU sees it";
    }
    for (int at = order.lives[buffer].begin; at < order.lives[buffer].end; ++at) {
        if (!usage.workload.tasks[order.tasks[static_cast<size_t>(at)]].on_npu()) {
            return "it is alive while the CPU runs, and the cache is not kept between calls";
        }
    }
    return {};
}

void check_grouping(const Usage& usage, TaskId task) {
    if (const std::string_view reason = refuse_grouping(usage, task); !reason.empty()) {
        throw ScheduleError(
            fmt::format("task {} cannot share a group: {}", usage.workload.tasks[task].id, reason));
    }
}

void check_choice_counts(const Usage& usage, const Schedule& choices) {
    const Workload& workload = usage.workload;
    if (choices.tasks.size() != workload.tasks.size() ||
        choices.buffers.size() != workload.buffers.size()) {
        throw ScheduleError(fmt::format(
            "it has choices for {} tasks and {} buffers, but the workload has {} and {}; "
            "start from Problem::baseline()",
            choices.tasks.size(), choices.buffers.size(), workload.tasks.size(),
            workload.buffers.size()));
    }
}

Order check_schedule(const Usage& usage, const Schedule& schedule) {
    const Workload& workload = usage.workload;
    check_choice_counts(usage, schedule);
    std::vector<TaskId> tasks;
    for (const Group& group : schedule.groups) {
        if (group.tasks.empty()) {
            throw ScheduleError("a group is empty");
        }
        tasks.insert(tasks.end(), group.tasks.begin(), group.tasks.end());
    }
    Order order = make_order(usage, std::move(tasks));
    for (const Group& group : schedule.groups) {
        for (const TaskId id : group.tasks) {
            if (group.tasks.size() > 1) {
                check_grouping(usage, id);
            }
            check_task(usage, workload.tasks[id], schedule.tasks[id]);
        }
    }
    for (const BufferId id : workload.buffers.ids()) {
        check_buffer(usage, order, id, schedule.buffers[id]);
    }
    return order;
}

} // namespace carina
