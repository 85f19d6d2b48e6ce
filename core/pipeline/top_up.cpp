#include "pipeline/top_up.hpp"

#include <set>

namespace carina {
namespace {

/// Packed sizes are estimates, so the room may have to be filled more than once.
constexpr int most_tries = 4;
/// A task is not cut into more slices than this for the sake of its first one.
constexpr int most_slices = 8;

class Filling {
public:
    Filling(Problem& problem, Schedule schedule, int64_t room_bytes)
        : problem_(problem), schedule_(std::move(schedule)), room_(room_bytes) {}

    /// Tasks that share weights must be cut alike, or the weights would be stored twice.
    void offer(TaskId id) {
        if (seen_.contains(id)) {
            return;
        }
        std::vector<TaskId> tasks{id};
        for (const std::vector<TaskId>& sharers : problem_.weight_sharers()) {
            tasks = std::ranges::count(sharers, id) > 0 ? sharers : tasks;
        }
        seen_.insert(tasks.begin(), tasks.end());
        const Task& task = problem_.workload().tasks[id];
        const int64_t bytes = problem_.price(id, schedule_, false).constant_bytes;
        const int full = task.output().shape.c;
        const int granule = task.depth_granule > 0 ? task.depth_granule : full;
        const int fitting =
            bytes <= room_ ? full : static_cast<int>(full * room_ / bytes) / granule * granule;
        const int chosen = schedule_.tasks[id].slice_depth;
        const int present = chosen > 0 ? std::min(round_up(chosen, granule), full) : full;
        const int depth = fitting < full && fitting % present * most_slices > fitting
                              ? std::min(fitting, present)
                              : present;
        if (bytes == 0 || fitting == 0 || depth > fitting ||
            (depth < present && depth * most_slices < present)) {
            return;
        }
        const int slices = fitting == full ? divide_up(full, depth) : fitting / depth;
        for (const TaskId each : tasks) {
            keep(each, depth == present ? chosen : depth, slices);
        }
        room_ -= bytes * std::min(slices * depth, full) / full;
    }

    Schedule schedule() && { return std::move(schedule_); }

private:
    void keep(TaskId id, int slice_depth, int slices) {
        TaskChoice& choice = schedule_.tasks[id];
        if (choice.slice_depth != slice_depth) {
            choice.staged = choice.staged || !choice.loads.empty();
            choice.slice_depth = slice_depth;
            choice.loads.clear();
            choice.block.reset();
        }
        const auto is_kept = [&](const Load& load) {
            return load.role == ConstantRole::Weights && load.slice < slices;
        };
        std::erase_if(choice.loads, is_kept);
        for (int slice = 0; slice < slices; ++slice) {
            choice.loads.push_back({ConstantRole::Weights, slice, LoadMode::Resident});
        }
    }

    Problem& problem_;
    Schedule schedule_;
    int64_t room_;
    std::set<TaskId> seen_;
};

class ToppingUp final : public Scheduler {
public:
    ToppingUp(std::unique_ptr<Scheduler> inner, std::vector<OperatorId> layers, int64_t room_bytes)
        : inner_(std::move(inner)), layers_(std::move(layers)), room_bytes_(room_bytes) {}

    [[nodiscard]] Schedule schedule(Problem& problem) const override {
        Schedule first = inner_->schedule(problem);
        const Evaluation before = problem.evaluate(first);
        int64_t room = room_bytes_ - before.resident_bytes;
        for (int attempt = 0; attempt < most_tries && room > 0; ++attempt) {
            Schedule filled = fill(problem.with_strips(first.strips), first, room);
            problem.place_transfers(filled, before.sram_bytes);
            const Evaluation after = problem.evaluate(filled);
            if (after.resident_bytes <= room_bytes_) {
                const bool better = after.sram_bytes <= before.sram_bytes &&
                                    problem.judge(filled) < problem.judge(first);
                return better ? filled : first;
            }
            room -= (after.resident_bytes - room_bytes_) * (attempt + 1);
        }
        return first;
    }

    [[nodiscard]] bool minimises_memory() const override { return inner_->minimises_memory(); }
    [[nodiscard]] double most_slowdown() const override { return inner_->most_slowdown(); }

private:
    [[nodiscard]] Schedule fill(Problem& problem, const Schedule& schedule, int64_t room) const {
        const Workload& workload = problem.workload();
        Filling filling(problem, schedule, room);
        for (const OperatorId layer : layers_) {
            for (const TaskId id : workload.tasks.ids()) {
                if (workload.tasks[id].source == layer && has_weights(workload.tasks[id].kind)) {
                    filling.offer(id);
                }
            }
        }
        return std::move(filling).schedule();
    }

    std::unique_ptr<Scheduler> inner_;
    std::vector<OperatorId> layers_;
    int64_t room_bytes_;
};

} // namespace

std::unique_ptr<Scheduler> topping_up(std::unique_ptr<Scheduler> inner,
                                      std::vector<OperatorId> layers, int64_t room_bytes) {
    return layers.empty()
               ? std::move(inner)
               : std::make_unique<ToppingUp>(std::move(inner), std::move(layers), room_bytes);
}

} // namespace carina
