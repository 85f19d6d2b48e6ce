// Adds up the costs of single jobs and transfers into the time of a call.
#pragma once

#include <carina/performance.hpp>

namespace carina {

/// Runs jobs one after another, and each transfer in the slack that the jobs beside it leave on
/// its ports. It takes a call's events one at a time, so a search can ask how far each unit has got
/// before it chooses the next.
class OverlapClock {
public:
    explicit OverlapClock(const Issue& issue) : issue_(issue) {}

    /// `cost` is the job's or the transfer's; a wait has none.
    void add(const Event& event, const Cost& cost = {});

    /// When the last job so far starts and ends.
    [[nodiscard]] EventTime last_job() const;
    /// When the transfers so far would end, if no further job ran beside them.
    [[nodiscard]] double transfers_end() const;

    /// Waits for all. The result has no traffic yet, and still needs `settle_accounts`.
    Timing finish() &&;

private:
    struct Running {
        size_t event = 0;
        Cost cost;
    };

    void charge(size_t event, Cause cause, double time);
    void fetch_commands(int size_bytes);
    void wait_for_jobs(size_t remaining);
    void wait_for_transfers(size_t remaining);
    [[nodiscard]] std::pair<double, double> run_beside_jobs(const Cost& transfer, double now,
                                                            size_t most_jobs = SIZE_MAX) const;

    Issue issue_;
    Timing timing_;
    double reader_ = 0;  ///< When the next event can be issued.
    double fetched_ = 0; ///< When its commands have come.
    double last_transfer_end_ = 0;
    std::vector<Running> jobs_;
    std::vector<Running> transfers_; ///< Those whose end is not known yet.
};

/// A whole call on an `OverlapClock`, at `model`'s costs. It is `PerformanceModel::time`'s default.
Timing time_with_overlap(const PerformanceModel& model, const Trace& trace, const Issue& issue);

/// A transfer inside the chip loads a table, one from the constants stages weights, and any other
/// copies a feature map.
Traffic traffic_of(const Transfer& transfer);

/// Adds each event's command bytes and each transfer's bytes to the traffic in `timing`, and
/// moves whatever was charged to a wait to the job or transfer that the wait holds back.
void settle_accounts(const Trace& trace, Timing& timing);

} // namespace carina
