// Jobs run back to back. A transfer's end is worked out only when something waits for it: by then
// every job that can run beside it has its place. It takes the slack that they leave on its ports,
// or if that is too little up to half a port, and the jobs then finish later.
#include <carina/overlap.hpp>

#include <algorithm>
#include <utility>

namespace carina {
namespace {

/// One job computes while the next is set up.
constexpr size_t jobs_in_flight = 2;
/// A search asks for `transfers_end` at every step, so that follows a transfer past only so many.
constexpr size_t most_jobs_foreseen = 256;

struct Sharing {
    double speed = 1; ///< The share of its own speed at which the transfer moves.
    double delay = 0; ///< What the job loses in each cycle.
};

Sharing share(const Cost& transfer, const Cost& job) {
    Sharing sharing;
    std::array<double, 2> slack{};
    for (size_t port = 0; port < slack.size(); ++port) {
        slack[port] = std::max(0.0, 1 - job.port_cycles[port] / job.cycles);
        if (transfer.port_cycles[port] > 0) {
            sharing.speed = std::min(sharing.speed, std::max(slack[port], 0.5) * transfer.cycles /
                                                        transfer.port_cycles[port]);
        }
    }
    for (size_t port = 0; port < slack.size() && transfer.cycles > 0; ++port) {
        const double taken = sharing.speed * transfer.port_cycles[port] / transfer.cycles;
        sharing.delay = std::max(sharing.delay, taken - slack[port]);
    }
    return sharing;
}

} // namespace

void OverlapClock::add(const Event& event, const Cost& cost) {
    const size_t index = timing_.events.size();
    timing_.events.emplace_back();
    fetch_commands(event.command_bytes);
    EventTime& time = timing_.events.back();
    time.start = reader_;
    if (const Wait* wait = std::get_if<Wait>(&event.what)) {
        const auto remaining = static_cast<size_t>(wait->remaining);
        wait->for_transfers ? wait_for_transfers(remaining) : wait_for_jobs(remaining);
        time.end = reader_;
    } else if (std::holds_alternative<Transfer>(event.what)) {
        wait_for_transfers(static_cast<size_t>(issue_.transfers_in_flight) - 1);
        time.start = time.end = reader_;
        transfers_.push_back({index, cost});
    } else {
        wait_for_jobs(jobs_in_flight - 1);
        time.start = timing_.cycles;
        time.end = time.start + cost.cycles;
        charge(index, cost.cause, time.end);
        jobs_.push_back({index, cost});
    }
}

EventTime OverlapClock::last_job() const {
    return jobs_.empty() ? EventTime{} : timing_.events[jobs_.back().event];
}

double OverlapClock::transfers_end() const {
    double end = last_transfer_end_;
    for (const auto& [event, cost] : transfers_) {
        end = run_beside_jobs(cost, std::max(timing_.events[event].start, end), most_jobs_foreseen)
                  .first;
    }
    return end;
}

Timing OverlapClock::finish() && {
    wait_for_transfers(0);
    return std::move(timing_);
}

/// Charges whatever the call's time does not cover yet, up to `time`.
void OverlapClock::charge(size_t event, Cause cause, double time) {
    timing_.events[event].cycles[index_of(cause)] += std::max(0.0, time - timing_.cycles);
    timing_.cycles = std::max(timing_.cycles, time);
}

void OverlapClock::fetch_commands(int size_bytes) {
    const double cycles = size_bytes * issue_.command_cycles_per_byte;
    const double pace = std::max(issue_.command_cycles_per_byte,
                                 issue_.command_latency / issue_.command_ahead_bytes);
    fetched_ =
        std::max({fetched_, issue_.command_latency, reader_ - pace * issue_.command_ahead_bytes}) +
        pace * size_bytes;
    reader_ = std::max(reader_, fetched_);
    charge(timing_.events.size() - 1, Cause::CommandFetch, reader_);
    if (!transfers_.empty() && transfers_.back().cost.port_cycles[issue_.command_port] > 0) {
        transfers_.back().cost.cycles += cycles;
        transfers_.back().cost.port_cycles[issue_.command_port] += cycles;
    }
}

void OverlapClock::wait_for_jobs(size_t remaining) {
    if (jobs_.size() > remaining) {
        const size_t event = jobs_[jobs_.size() - 1 - remaining].event;
        reader_ = std::max(reader_, timing_.events[event].end);
    }
}

void OverlapClock::wait_for_transfers(size_t remaining) {
    for (; transfers_.size() > remaining; transfers_.erase(transfers_.begin())) {
        const auto& [event, cost] = transfers_.front();
        EventTime& time = timing_.events[event];
        time.start = std::max(time.start, last_transfer_end_);
        const auto [end, delay] = run_beside_jobs(cost, time.start);
        time.end = last_transfer_end_ = end;
        if (delay > 0) {
            double& last_job_end = timing_.events[jobs_.back().event].end;
            last_job_end += delay;
            charge(event, Cause::TransferWait, last_job_end);
        }
        reader_ = std::max(reader_, end);
        charge(event, Cause::TransferWait, reader_);
    }
}

/// The transfer's end, and the cycles that it takes from the jobs.
std::pair<double, double> OverlapClock::run_beside_jobs(const Cost& transfer, double now,
                                                        size_t most_jobs) const {
    double left = transfer.cycles;
    double delay = 0;
    auto job = std::ranges::partition_point(
        jobs_, [&](const Running& running) { return timing_.events[running.event].end <= now; });
    for (; job != jobs_.end() && timing_.events[job->event].start < now + left && most_jobs-- > 0;
         ++job) {
        const EventTime& time = timing_.events[job->event];
        left -= std::max(0.0, time.start - now);
        now = std::max(now, time.start);
        const Sharing sharing = share(transfer, job->cost);
        const double together =
            std::min(left / sharing.speed, (time.end - now) / (1 - sharing.delay));
        left -= together * sharing.speed;
        delay += together * sharing.delay;
        now += together * (1 - sharing.delay);
    }
    return {now + delay + left, delay};
}

Timing time_with_overlap(const PerformanceModel& model, const Trace& trace, const Issue& issue) {
    OverlapClock clock(issue);
    for (const Event& event : trace) {
        const Job* job = std::get_if<Job>(&event.what);
        const Transfer* transfer = std::get_if<Transfer>(&event.what);
        clock.add(event, job != nullptr        ? model.cost(*job)
                         : transfer != nullptr ? model.cost(*transfer)
                                               : Cost{});
    }
    Timing timing = std::move(clock).finish();
    for (size_t event = 0; event < trace.size(); ++event) {
        if (const Job* job = std::get_if<Job>(&trace[event].what)) {
            timing.events[event].traffic = model.traffic(*job);
        }
    }
    settle_accounts(trace, timing);
    return timing;
}

Traffic traffic_of(const Transfer& transfer) {
    Purpose purpose = transfer.from == Memory::Constants ? Purpose::Weights : Purpose::FeatureMap;
    if (transfer.to == Memory::Internal) {
        purpose = Purpose::Tables;
    }
    Traffic traffic;
    const auto bytes = static_cast<double>(transfer.size_bytes);
    traffic.read[index_of(transfer.from)][index_of(purpose)] = bytes;
    traffic.written[index_of(transfer.to)][index_of(purpose)] = bytes;
    return traffic;
}

void settle_accounts(const Trace& trace, Timing& timing) {
    const auto is_wait = [](const Event& event) {
        return std::holds_alternative<Wait>(event.what);
    };
    // Waits at the very end are charged to the last job or transfer.
    const auto last = std::find_if_not(trace.rbegin(), trace.rend(), is_wait);
    size_t owner = last == trace.rend() ? 0 : static_cast<size_t>(trace.rend() - last) - 1;
    for (size_t event = 0; event < trace.size(); ++event) {
        if (const auto* transfer = std::get_if<Transfer>(&trace[event].what)) {
            timing.events[event].traffic = traffic_of(*transfer);
        }
    }
    for (size_t event = trace.size(); event-- > 0;) {
        owner = is_wait(trace[event]) ? owner : event;
        EventTime& account = timing.events[owner];
        account.traffic.read[index_of(Memory::Constants)][index_of(Purpose::Commands)] +=
            trace[event].command_bytes;
        for (size_t cause = 0; cause < cause_count && owner != event; ++cause) {
            account.cycles[cause] += std::exchange(timing.events[event].cycles[cause], 0);
        }
    }
}

} // namespace carina
