// The three units that the timeline runs side by side. Each holds its unfinished work as cycles
// left at full speed, and answers the same four calls: `settle` takes every change of state that
// is due, `claim` is what it asks of the ports, `next_change` is how long it goes on unchanged at
// the speed granted, and `advance` lets time pass.
#pragma once

#include "ethos_u/timing/job_profile.hpp"
#include "ethos_u/timing/port_sharing.hpp"

#include <limits>

namespace carina::ethos_u::timing {

inline constexpr double never = std::numeric_limits<double>::infinity();
/// Less work than this is rounding error.
inline constexpr double negligible = 1e-3;

/// The block pipeline, with at most two jobs in it. `Timing::cycles` is the present time.
class ComputeUnit {
public:
    static constexpr size_t capacity = 2;

    ComputeUnit(const Platform& machine, Timing& timing) : machine_(machine), timing_(timing) {}

    void issue(size_t event, const JobProfile& profile, int overlap_blocks);
    [[nodiscard]] size_t unfinished() const { return jobs_.size(); }
    /// The job that the pipeline is filling for, or else draining.
    [[nodiscard]] size_t newest_event() const { return jobs_.back().event; }
    [[nodiscard]] bool computing() const { return running() != nullptr; }
    /// Whether the front has no job left, however many blocks the back still has.
    [[nodiscard]] bool starved() const;

    void settle();
    [[nodiscard]] Claim claim() const;
    [[nodiscard]] double next_change(double speed) const;
    /// Charges the cycles to the job that is computing, if there is one.
    void advance(double cycles, const Claim& granted);

private:
    enum class Phase : uint8_t { Held, Filling, Computing, Draining };
    struct Entry {
        size_t event = 0;
        const JobProfile* profile = nullptr;
        int overlap_blocks = 0;
        Phase phase = Phase::Held;
        double left = 0;        ///< Of the phase.
        double weight_wait = 0; ///< It runs down once the front has no earlier job.
        double idle = 0;        ///< For how long the front has done nothing but fill for it.
        Claim claim;
    };

    [[nodiscard]] const Entry* running() const;
    [[nodiscard]] double until_release() const;
    [[nodiscard]] bool has_front(const Entry& job) const {
        return &job == &jobs_.front() || jobs_.front().phase == Phase::Draining;
    }
    void start_body(Entry& job, const Entry* before);

    const Platform& machine_;
    Timing& timing_;
    std::vector<Entry> jobs_;
};

/// The DMA. Transfers stream one at a time, in order; only their latencies overlap.
class TransferUnit {
public:
    TransferUnit(const Platform& machine, Timing& timing) : machine_(machine), timing_(timing) {}

    void issue(size_t event, const Transfer& transfer);
    [[nodiscard]] size_t unfinished() const { return transfers_.size(); }
    [[nodiscard]] size_t oldest_event() const { return transfers_.front().event; }

    void settle();
    [[nodiscard]] Claim claim() const;
    [[nodiscard]] double next_change(double speed) const;
    void advance(double cycles, double speed);

private:
    enum class Phase : uint8_t { Setup, Streaming, Finishing };
    struct Entry {
        size_t event = 0;
        TransferProfile profile;
        Phase phase = Phase::Setup;
        double left = 0; ///< Of the phase.
    };

    const Platform& machine_;
    Timing& timing_;
    std::vector<Entry> transfers_;
};

/// Fetches the command stream a fixed distance ahead of the reader, which takes a word a cycle.
class CommandUnit {
public:
    CommandUnit(const Platform& machine, double stream_bytes);

    /// The reader turns to the next event's commands.
    void read(int size_bytes);
    [[nodiscard]] bool has_read() const { return until_read() < negligible && parse_ < negligible; }

    [[nodiscard]] Claim claim() const;
    [[nodiscard]] double next_change(double speed) const;
    void advance(double cycles, double speed);

private:
    [[nodiscard]] double until_read() const { return (needed_ - fetched_) * cycles_per_byte_; }
    [[nodiscard]] double until_full() const;

    double stream_bytes_, ahead_bytes_;
    double round_trip_, cycles_per_byte_;
    Claim claim_;
    double fetched_ = 0, needed_ = 0; ///< Bytes from the start of the stream.
    double latency_;                  ///< Cycles until the first command arrives.
    double parse_ = 0;
};

} // namespace carina::ethos_u::timing
