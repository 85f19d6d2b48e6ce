// Adds up the costs of single jobs and transfers into the time of a call.
#pragma once

#include <carina/performance.hpp>

namespace carina {

/// How a chip issues the events of a Trace.
struct Issue {
    int transfers_in_flight = 1; ///< One more blocks every event behind it.
    size_t command_port = 0;
    double command_cycles_per_byte = 0; ///< Of that port's time.
    /// Commands are requested this far ahead of the reader, and take this long to come.
    double command_ahead_bytes = 1, command_latency = 0;
};

/// Runs the jobs one after another at `model`'s costs, and each transfer in the slack that the
/// jobs beside it leave on its ports. `PerformanceModel::time` is this with a default `Issue`.
Timing time_with_overlap(const PerformanceModel& model, const Trace& trace, const Issue& issue);

/// A transfer inside the chip loads a table, one from the constants stages weights, and any other
/// copies a feature map.
Traffic traffic_of(const Transfer& transfer);

/// Adds each event's command bytes and each transfer's bytes to the traffic in `timing`, and
/// moves whatever was charged to a wait to the job or transfer that the wait holds back.
void settle_accounts(const Trace& trace, Timing& timing);

} // namespace carina
