// What both timing models know of the hardware: the accelerator, its ports, and the few constants
// that only measurement gives.
#pragma once

#include "ethos_u55_u65/accelerator.hpp"

#include <carina/performance.hpp>
#include <carina/plugin.hpp>

#include <algorithm>

namespace carina::ethos_u::timing {

/// The fitted constants. Each is an option of the models; `calibration_options` says what it means.
struct Calibration {
    double stage_conflict = 0.048;
    double decoded_weights_per_cycle = 7.1;
    double dense_pixel_cycles = 1.7;
    double round_trip_cycles = 9;
    double completion_cycles = 46;
    double transfer_setup_cycles = 15;
    double weights_ahead_bytes = 1400;
};
std::vector<OptionSpec> calibration_options();

/// What some bursts in one direction ask of a port.
struct Demand {
    double cycles = 0;     ///< Of that direction, with its limit on outstanding bursts.
    double bus_cycles = 0; ///< Of the memory, which reads and writes share.
    double bytes = 0;      ///< In whole beats.

    Demand operator*(double times) const {
        return {cycles * times, bus_cycles * times, bytes * times};
    }
    Demand operator+(const Demand& other) const {
        return {cycles + other.cycles, bus_cycles + other.bus_cycles, bytes + other.bytes};
    }
};

/// One direction of one port.
struct Direction {
    static constexpr int burst_beats = 8;

    double round_trip = 0;
    int beat_shift = 0;                        ///< log2 of the bytes in a beat.
    std::array<Demand, burst_beats + 1> burst; ///< By its length in beats.
    Demand streamed_byte;                      ///< One byte of a long run.

    /// One run of contiguous bytes.
    [[nodiscard]] Demand run(int bytes) const {
        const unsigned beats = (static_cast<unsigned>(bytes - 1) >> beat_shift) + 1;
        const unsigned whole = beats / burst_beats;
        return burst[burst_beats] * whole + burst[beats % burst_beats];
    }
};

/// For how many cycles some work needs each limited resource of one port.
struct PortLoad {
    double read = 0, write = 0, bus = 0;

    [[nodiscard]] double cycles() const { return std::max({read, write, bus}); }
    void add_read(const Demand& demand) {
        read += demand.cycles;
        bus += demand.bus_cycles;
    }
    void add_write(const Demand& demand) {
        write += demand.cycles;
        bus += demand.bus_cycles;
    }
    void add(const PortLoad& other, double times) {
        read += other.read * times;
        write += other.write * times;
        bus += other.bus * times;
    }
};
using PortLoads = std::array<PortLoad, 2>;

/// A transfer with the ports to itself: it waits for its first data, streams, and waits for the
/// answer to its last write.
struct TransferProfile {
    double setup = 0, stream = 0, finish = 0;
    PortLoads load;
};

struct Machine {
    /// How far the fetches of one core's scales and of commands run ahead of their use. Assumed.
    static constexpr double scales_ahead_bytes = 256, commands_ahead_bytes = 256;

    explicit Machine(const Settings& settings);

    [[nodiscard]] size_t port(Memory from) const { return memory.port_index(from); }
    [[nodiscard]] const Direction& reads(Memory from) const { return port_reads[port(from)]; }
    [[nodiscard]] const Direction& writes(Memory to) const { return port_writes[port(to)]; }
    [[nodiscard]] TransferProfile profile(const Transfer& transfer) const;
    [[nodiscard]] Cost cost(const Transfer& transfer) const;

    const Accelerator& accelerator;
    MemorySystem memory;
    Calibration calibration;
    std::array<Direction, 2> port_reads, port_writes;
    /// Reciprocals, which keep divisions out of a search's inner loop.
    double per_core = 1, cycles_per_weight = 0, per_weight_ahead = 0;
};

} // namespace carina::ethos_u::timing
