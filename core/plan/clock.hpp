// The guiding model's time for a Draft: jobs in turn, and beside them one queue of transfers.
#pragma once

#include "plan/draft.hpp"

namespace carina {

class Clock {
public:
    Clock(const PlanContext& context, const Draft& draft);

    /// Runs the next step, once its constants have come.
    void run_step();
    /// Queues a transfer beside the step last run, or with `beside` false, after it.
    void transfer(size_t copy, bool beside);

    [[nodiscard]] double step_start() const { return start_; }
    [[nodiscard]] double step_end() const { return end_; }
    [[nodiscard]] double queue_end() const { return queue_end_; }
    [[nodiscard]] double transfer_cycles(size_t copy) const { return transfer_cycles_[copy]; }
    [[nodiscard]] double step_cycles(int step) const {
        return steps_[static_cast<size_t>(step)].cost.cycles;
    }
    /// Whether a table goes through the queue just before that step.
    [[nodiscard]] bool loads_table(int step) const {
        return steps_[static_cast<size_t>(step)].table_cycles > 0;
    }

private:
    struct TimedStep {
        StepCost cost;
        double table_cycles = 0;
    };

    const PlanContext& context_;
    const Draft& draft_;
    std::vector<TimedStep> steps_;
    std::vector<double> transfer_cycles_, arrival_;
    std::optional<size_t> last_transfer_;
    size_t next_ = 0;
    double start_ = 0, end_ = 0, queue_end_ = 0;
};

/// With the transfers starting where the draft says.
double draft_cycles(const PlanContext& context, const Draft& draft);

} // namespace carina
