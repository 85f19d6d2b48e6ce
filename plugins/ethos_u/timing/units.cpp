#include "ethos_u/timing/units.hpp"

namespace carina::ethos_u::timing {
namespace {

constexpr double command_word_bytes = 4;

/// Work that is done waits for something else, and sets no time of its own.
double time_for(double work, double speed) {
    return work < negligible ? never : work / speed;
}

} // namespace

void ComputeUnit::issue(size_t event, const JobProfile& profile, int overlap_blocks) {
    jobs_.push_back({.event = event,
                     .profile = &profile,
                     .overlap_blocks = std::min(overlap_blocks, JobProfile::most_overlap_blocks),
                     .weight_wait = profile.weight_wait});
    timing_.events[event].traffic = profile.traffic;
    settle();
}

const ComputeUnit::Entry* ComputeUnit::running() const {
    const auto job = std::ranges::find(jobs_, Phase::Computing, &Entry::phase);
    return job == jobs_.end() ? nullptr : &*job;
}

bool ComputeUnit::starved() const {
    return jobs_.empty() || jobs_.back().phase == Phase::Draining;
}

/// The work that the older job has to do before the newer may fetch.
double ComputeUnit::until_release() const {
    const Entry& older = jobs_.front();
    if (older.phase < Phase::Computing) {
        return never;
    }
    const double left = older.left + (older.phase == Phase::Computing ? older.profile->drain : 0);
    const double work = left - older.profile->lead[jobs_.back().overlap_blocks];
    // Time that is too short to change `left` would never pass.
    return work < left * 1e-12 ? 0 : work;
}

/// The first step also lasts for whatever the back has left of the job before.
void ComputeUnit::start_body(Entry& job, const Entry* before) {
    const JobProfile& profile = *job.profile;
    PortLoads load = profile.load;
    job.phase = Phase::Computing;
    job.left = profile.body;
    for (size_t cause = 0; cause < cause_count; ++cause) {
        timing_.events[job.event].cycles[cause] += profile.body_by_cause[cause];
    }
    if (before != nullptr) {
        const Half& back = before->profile->last_back;
        const double left = before->left - (before->profile->drain - back.cycles);
        if (left > negligible) {
            PortLoads step = profile.first_front.load;
            for (size_t port = 0; port < load.size(); ++port) {
                step[port].add(back.load[port], left / back.cycles);
                load[port].add(back.load[port], left / back.cycles);
            }
            const double front = profile.first_front.cycles;
            const double longer = step_cycles(machine_, front, left, step) - front;
            job.left += longer;
            timing_.events[before->event].cycles[index_of(back.cause)] += longer;
        }
    }
    job.claim = claim_of(load, job.left);
    const double gained = std::min(job.idle, profile.head_start);
    job.left -= gained;
    timing_.events[job.event].cycles[index_of(profile.first_front.cause)] -= gained;
}

void ComputeUnit::settle() {
    for (size_t index = 0; index < jobs_.size();) {
        Entry& job = jobs_[index];
        const Entry* before = index > 0 ? &jobs_.front() : nullptr;
        EventTime& time = timing_.events[job.event];
        if (job.phase == Phase::Held && (before == nullptr || until_release() < negligible)) {
            job.phase = Phase::Filling;
            job.left = job.profile->fill;
            time.start = timing_.cycles;
        }
        if (job.phase == Phase::Filling && job.left < negligible && job.weight_wait < negligible &&
            has_front(job)) {
            start_body(job, before);
        }
        if (job.phase == Phase::Computing && job.left < negligible) {
            job.phase = Phase::Draining;
            job.left = job.profile->drain;
        }
        if (job.phase == Phase::Draining && job.left < negligible && before == nullptr) {
            time.end = timing_.cycles;
            jobs_.erase(jobs_.begin());
        } else {
            ++index;
        }
    }
}

Claim ComputeUnit::claim() const {
    return computing() ? running()->claim : Claim{};
}

double ComputeUnit::next_change(double speed) const {
    const auto speed_of = [speed](const Entry& job) {
        return job.phase == Phase::Computing ? speed : 1;
    };
    double cycles = never;
    for (const Entry& job : jobs_) {
        cycles = std::min(cycles, job.phase == Phase::Held
                                      ? time_for(until_release(), speed_of(jobs_.front()))
                                      : time_for(job.left, speed_of(job)));
        cycles = std::min(cycles, has_front(job) ? time_for(job.weight_wait, 1) : never);
    }
    return cycles;
}

void ComputeUnit::advance(double cycles, const Claim& granted) {
    for (Entry& job : jobs_) {
        if (job.phase != Phase::Computing) {
            job.left = std::max(0.0, job.left - cycles);
            job.weight_wait -= has_front(job) ? cycles : 0;
            job.idle += job.phase == Phase::Filling && !computing() ? cycles : 0;
            continue;
        }
        // Its cycles at full speed were charged when it started.
        job.left -= cycles * granted.speed;
        const Cause cause = job.profile->port_user[granted.limiting_port];
        timing_.events[job.event].cycles[index_of(cause)] += cycles * (1 - granted.speed);
    }
}

void TransferUnit::issue(size_t event, const Transfer& transfer) {
    const TransferProfile profile = machine_.profile(transfer);
    transfers_.push_back({.event = event, .profile = profile, .left = profile.setup});
    timing_.events[event].start = timing_.cycles;
    settle();
}

void TransferUnit::settle() {
    for (size_t index = 0; index < transfers_.size();) {
        Entry& transfer = transfers_[index];
        if (transfer.phase == Phase::Setup && transfer.left < negligible &&
            (index == 0 || transfers_[index - 1].phase == Phase::Finishing)) {
            transfer.phase = Phase::Streaming;
            transfer.left = transfer.profile.stream;
        }
        if (transfer.phase == Phase::Streaming && transfer.left < negligible) {
            transfer.phase = Phase::Finishing;
            transfer.left = transfer.profile.finish;
        }
        if (transfer.phase == Phase::Finishing && transfer.left < negligible && index == 0) {
            timing_.events[transfer.event].end = timing_.cycles;
            transfers_.erase(transfers_.begin());
        } else {
            ++index;
        }
    }
}

Claim TransferUnit::claim() const {
    const auto transfer = std::ranges::find(transfers_, Phase::Streaming, &Entry::phase);
    return transfer == transfers_.end()
               ? Claim{}
               : claim_of(transfer->profile.load, transfer->profile.stream);
}

double TransferUnit::next_change(double speed) const {
    double cycles = never;
    for (const Entry& transfer : transfers_) {
        cycles = std::min(cycles,
                          time_for(transfer.left, transfer.phase == Phase::Streaming ? speed : 1));
    }
    return cycles;
}

void TransferUnit::advance(double cycles, double speed) {
    for (Entry& transfer : transfers_) {
        transfer.left -= transfer.phase == Phase::Streaming ? cycles * speed : cycles;
    }
}

CommandUnit::CommandUnit(const Platform& machine, double stream_bytes)
    : stream_bytes_(stream_bytes), ahead_bytes_(machine.commands_ahead_bytes),
      round_trip_(machine.command_reads().round_trip), latency_(round_trip_) {
    const Demand& byte = machine.command_reads().streamed_byte;
    cycles_per_byte_ = std::max(byte.cycles, round_trip_ / ahead_bytes_);
    PortLoads load;
    load[machine.port(machine.memory.command_memory())].add_read(byte);
    claim_ = claim_of(load, cycles_per_byte_);
}

void CommandUnit::read(int size_bytes) {
    needed_ += size_bytes;
    parse_ = latency_ + size_bytes / command_word_bytes;
}

double CommandUnit::until_full() const {
    return (std::min(needed_ + ahead_bytes_, stream_bytes_) - fetched_) * cycles_per_byte_;
}

Claim CommandUnit::claim() const {
    return latency_ < negligible && until_full() >= negligible ? claim_ : Claim{};
}

double CommandUnit::next_change(double speed) const {
    if (latency_ >= negligible) {
        return latency_;
    }
    return std::min(
        {time_for(parse_, 1), time_for(until_read(), speed), time_for(until_full(), speed)});
}

void CommandUnit::advance(double cycles, double speed) {
    if (latency_ < negligible && until_full() >= negligible) {
        fetched_ += cycles * speed / cycles_per_byte_;
    }
    latency_ = std::max(0.0, latency_ - cycles);
    parse_ -= cycles;
}

} // namespace carina::ethos_u::timing
