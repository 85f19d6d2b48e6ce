// The timeline model replays a call. The command reader issues events in order and blocks where the
// chip would; the compute pipeline, the DMA and the command fetch run side by side and share the
// ports. Time jumps from one change of state to the next, and every cycle gets one cause.
#include "ethos_u/timing/timeline.hpp"

#include "ethos_u/timing/units.hpp"

#include <carina/overlap.hpp>

#include <unordered_map>

namespace carina::ethos_u::timing {
namespace {

struct JobHash {
    size_t operator()(const Job& job) const {
        size_t hash = index_of(job.kind);
        const auto mix = [&](std::initializer_list<int64_t> values) {
            for (const int64_t value : values) {
                hash = hash * 1000003 + static_cast<size_t>(value);
            }
        };
        mix({job.weight_bytes, job.kernel.pad_top, job.kernel.pad_left});
        for (const Access& map : {job.input, job.second.value_or(Access{}), job.output}) {
            mix({map.shape.h, map.shape.w, map.shape.c, map.stride_y, map.stride_x});
        }
        return hash;
    }
};

double stream_bytes(const Trace& trace) {
    double bytes = 0;
    for (const Event& event : trace) {
        bytes += event.command_bytes;
    }
    return bytes;
}

class Replay {
public:
    Replay(const Platform& machine, const JobPricing& pricing, const Trace& trace)
        : machine_(machine), pricing_(pricing), trace_(trace), compute_(machine, timing_),
          transfers_(machine, timing_), commands_(machine, stream_bytes(trace)) {}

    Timing run() {
        timing_.events.resize(trace_.size());
        for (event_ = 0; event_ < trace_.size(); ++event_) {
            commands_.read(trace_[event_].command_bytes);
            while (!commands_.has_read()) {
                advance(Cause::CommandFetch);
            }
            std::visit([this](const auto& what) { issue(what); }, trace_[event_].what);
        }
        wait_for_jobs(0);
        wait_for_transfers(0);
        settle_accounts(trace_, timing_);
        return std::move(timing_);
    }

private:
    void issue(const Job& job) {
        wait_for_jobs(ComputeUnit::capacity - 1);
        // The stripes of a layer are mostly the same job.
        auto known = profiles_.find(job);
        if (known == profiles_.end()) {
            known = profiles_.emplace(job, pricing_.profile(job)).first;
        }
        const bool drains = last_job_ != nullptr && pricing_.drains_between(*last_job_, job);
        compute_.issue(event_, known->second, drains ? 0 : job.overlap_blocks);
        last_job_ = &job;
    }

    void issue(const Transfer& transfer) {
        wait_for_transfers(static_cast<size_t>(machine_.transfers_in_flight) - 1);
        transfers_.issue(event_, transfer);
    }

    void issue(const Wait& wait) {
        const auto remaining = static_cast<size_t>(wait.remaining);
        timing_.events[event_].start = timing_.cycles;
        wait.for_transfers ? wait_for_transfers(remaining) : wait_for_jobs(remaining);
        timing_.events[event_].end = timing_.cycles;
    }

    void wait_for_jobs(size_t remaining) {
        while (compute_.unfinished() > remaining) {
            advance(Cause::Dependency);
        }
    }

    void wait_for_transfers(size_t remaining) {
        while (transfers_.unfinished() > remaining) {
            advance(Cause::TransferWait);
        }
    }

    /// Runs to the next change of state. `blocker` is why the reader issues nothing meanwhile.
    void advance(Cause blocker) {
        std::array claims{compute_.claim(), transfers_.claim(), commands_.claim()};
        share_ports(claims);
        const double cycles = std::min({compute_.next_change(claims[0].speed),
                                        transfers_.next_change(claims[1].speed),
                                        commands_.next_change(claims[2].speed)});
        if (!compute_.computing()) {
            charge_idle(cycles, compute_.starved() ? blocker : Cause::Dependency);
        }
        timing_.cycles += cycles;
        compute_.advance(cycles, claims[0]);
        transfers_.advance(cycles, claims[1].speed);
        commands_.advance(cycles, claims[2].speed);
        compute_.settle();
        transfers_.settle();
    }

    void charge_idle(double cycles, Cause cause) {
        size_t event = event_;
        if (cause == Cause::Dependency) {
            event = compute_.newest_event();
        } else if (cause == Cause::TransferWait) {
            event = transfers_.oldest_event();
        }
        timing_.events[event].cycles[index_of(cause)] += cycles;
    }

    const Platform& machine_;
    const JobPricing& pricing_;
    const Trace& trace_;
    Timing timing_;
    ComputeUnit compute_;
    TransferUnit transfers_;
    CommandUnit commands_;
    std::unordered_map<Job, JobProfile, JobHash> profiles_;
    const Job* last_job_ = nullptr;
    size_t event_ = 0;
};

} // namespace

Timing replay(const Platform& machine, const JobPricing& pricing, const Trace& trace) {
    return Replay(machine, pricing, trace).run();
}

} // namespace carina::ethos_u::timing
