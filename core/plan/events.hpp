// A Draft as the events that the guide times: its jobs, its transfers, and the waits between them.
// They stand for the commands that an encoder will write, without the cost of writing them.
#pragma once

#include "plan/draft.hpp"

#include <carina/overlap.hpp>

namespace carina {

/// Steps must be added in order. Each method appends to `events`.
class EventMaker {
public:
    EventMaker(const PlanContext& context, const Draft& draft);

    /// The job, after its table and a wait for its constants. A CPU step waits for everything.
    void add_step(int step, Trace& events);
    /// The transfer starts beside the last job, or with `beside` false, once that has ended.
    void add_transfer(size_t copy, bool beside, Trace& events);

    [[nodiscard]] const Job& job(int step) const { return jobs_[static_cast<size_t>(step)]; }
    [[nodiscard]] Transfer transfer(size_t copy) const;
    /// Whether a table goes through the queue of transfers just before that step.
    [[nodiscard]] bool loads_table(int step) const {
        return tables_[static_cast<size_t>(step)].has_value();
    }

private:
    const PlanContext& context_;
    const Draft& draft_;
    std::vector<Job> jobs_;
    std::vector<std::optional<Transfer>> tables_;
    std::vector<int> issue_numbers_; ///< By copy: how many transfers had been issued once it was.
    int issued_ = 0, arrived_ = 0;
};

/// By the guide, with the transfers starting where the draft says. See `Problem::timeline`.
std::vector<TimedStep> time_draft(const PlanContext& context, const Draft& draft);

} // namespace carina
