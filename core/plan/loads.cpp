#include "plan/loads.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

namespace carina {
namespace {

/// Visits the steps in order, so that copies come by first reader, and a kept copy is met before
/// those who share it.
class Loader {
public:
    Loader(PlanContext& context, const Schedule& given, Draft& draft)
        : context_(context), workload_(context.usage.workload), given_(given), draft_(draft) {}

    void run() {
        draft_.sources.resize(workload_.tasks.size());
        for (TaskChoice& choice : draft_.schedule.tasks) {
            choice.loads.clear();
            choice.staged = false;
        }
        for (int index = 0; index < draft_.step_count(); ++index) {
            const Step& step = draft_.step(index);
            if (step.kind == StepKind::Cpu) {
                last_copy_.clear();
                call_begin_ = index + 1;
                continue;
            }
            const int depth = slice_depth_of(workload_.tasks[step.task], given_.tasks[step.task]);
            auto& slices = draft_.sources[step.task];
            const auto slice = static_cast<size_t>(step.channels.begin / depth);
            if (slice == slices.size()) {
                slices.push_back(sources_for(step, index));
            }
            for (const Source& source : slices[slice]) {
                if (source.copy) {
                    draft_.copies[*source.copy].steps.end = index + 1;
                }
            }
        }
        for (const TaskId id : workload_.tasks.ids()) {
            refuse_unused_loads(id);
        }
    }

private:
    /// A constant that the first slice reads too is loaded once, for that slice.
    std::vector<Source> sources_for(const Step& step, int index) {
        const auto& slices = draft_.sources[step.task];
        std::vector<Source> sources;
        for (const ConstantId constant :
             context_.constants.request(step.task, step.block, step.channels)) {
            const std::span<const Source> first =
                slices.empty() ? std::span<const Source>{} : slices[0];
            const auto shared = std::ranges::find(first, constant, &Source::constant);
            sources.push_back(
                shared != first.end()
                    ? *shared
                    : source_for(step.task, constant, static_cast<int>(slices.size()), index));
        }
        return sources;
    }

    Source source_for(TaskId id, ConstantId constant, int slice, int reader) {
        const Load load =
            load_of(context_.usage, given_, id, context_.constants[constant].need.role, slice);
        if (load.mode == LoadMode::Direct) {
            return {constant};
        }
        std::vector<Load>& loads = draft_.schedule.tasks[id].loads;
        if (load.mode == LoadMode::Resident) {
            loads.push_back({load.role, slice, load.mode});
            return {.constant = constant, .resident = true};
        }
        const auto earlier = last_copy_.find(constant);
        if (load.mode == LoadMode::Kept && earlier != last_copy_.end()) {
            draft_.copies[earlier->second].kept = true;
            loads.push_back({load.role, slice, load.mode});
            return {constant, earlier->second};
        }
        last_copy_[constant] = draft_.copies.size();
        draft_.copies.push_back(
            {constant, id, loads.size(), {reader, reader + 1}, start_of(id, load, reader)});
        loads.push_back(load);
        return {constant, draft_.copies.size() - 1};
    }

    [[nodiscard]] int start_of(TaskId id, const Load& load, int reader) const {
        if (!load.start) {
            return std::max(reader - 1, call_begin_);
        }
        const auto refuse = [&](const std::string& reason) {
            return ScheduleError(
                fmt::format("a transfer for task {} starts {}", workload_.tasks[id].id, reason));
        };
        const auto [task, step] = *load.start;
        if (!workload_.tasks.contains(task)) {
            throw refuse("beside a task that does not exist");
        }
        const std::vector<int>& steps = draft_.task_steps[task];
        if (static_cast<size_t>(step) >= steps.size()) {
            throw refuse(fmt::format("at step {} of task {}, which has {} steps", step,
                                     workload_.tasks[task].id, steps.size()));
        }
        const int start = steps[static_cast<size_t>(step)];
        if (start > reader) {
            throw refuse("after the step that reads it");
        }
        if (start < call_begin_) {
            throw refuse("before a CPU operator, which ends the NPU's command stream");
        }
        return start;
    }

    void refuse_unused_loads(TaskId id) const {
        for (const Load& load : given_.tasks[id].loads) {
            const auto matches = [&](const Load& used) {
                return used.role == load.role && used.slice == load.slice;
            };
            if (load.mode != LoadMode::Direct &&
                std::ranges::none_of(draft_.schedule.tasks[id].loads, matches)) {
                throw ScheduleError(fmt::format(
                    "task {} has a load for a constant that it does not read (slice {} of {})",
                    workload_.tasks[id].id, load.slice, draft_.sources[id].size()));
            }
        }
    }

    PlanContext& context_;
    const Workload& workload_;
    const Schedule& given_;
    Draft& draft_;
    std::map<ConstantId, size_t> last_copy_; ///< In this call of the NPU.
    int call_begin_ = 0;
};

} // namespace

void add_loads(PlanContext& context, const Schedule& given, Draft& draft) {
    Loader(context, given, draft).run();
}

} // namespace carina
