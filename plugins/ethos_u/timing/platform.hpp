// What the timing models of every chip know alike: the ports, the DMA and the fetch of commands.
#pragma once

#include <carina/performance.hpp>
#include <carina/plugin.hpp>

#include <algorithm>
#include <limits>
#include <tuple>

namespace carina::ethos_u::timing {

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
    static constexpr int most_burst_beats = 16;

    double round_trip = 0;
    int beat_shift = 0;                             ///< log2 of the bytes in a beat.
    int burst_shift = 0;                            ///< log2 of the beats in the longest burst.
    std::array<Demand, most_burst_beats + 1> burst; ///< By its length in beats.
    Demand streamed_byte;                           ///< One byte of a long run.

    /// One run of contiguous bytes.
    [[nodiscard]] Demand run(int bytes) const {
        const unsigned beats = (static_cast<unsigned>(bytes - 1) >> beat_shift) + 1;
        const unsigned longest = 1U << burst_shift;
        return burst[longest] * (beats >> burst_shift) + burst[beats & (longest - 1)];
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

struct Platform {
    [[nodiscard]] size_t port(Memory from) const { return memory.port_index(from); }
    [[nodiscard]] const Direction& reads(Memory from, int region) const {
        return region == 0 ? port_reads[port(from)] : region_reads[region];
    }
    [[nodiscard]] const Direction& writes(Memory to, int region) const {
        return region == 0 ? port_writes[port(to)] : region_writes[region];
    }
    [[nodiscard]] const Direction& reads(const Access& map) const {
        return reads(map.memory, map.region);
    }
    [[nodiscard]] const Direction& writes(const Access& map) const {
        return writes(map.memory, map.region);
    }
    [[nodiscard]] const Direction& command_reads() const {
        return reads(memory.command_memory(), 0);
    }
    /// `directions(port, index)` gives the reads and the writes of a memory behind that port.
    template <class Directions> void set_memory(const MemorySystem& system, Directions directions) {
        memory = system;
        for (size_t index = 0; index < memory.ports.size(); ++index) {
            std::tie(port_reads[index], port_writes[index]) =
                directions(memory.ports[index], index);
        }
        for (int region = 1; region < std::ssize(memory.regions); ++region) {
            const size_t index = port(memory.memory_of(region));
            std::tie(region_reads[region], region_writes[region]) =
                directions(memory.regions[region].port.value_or(memory.ports[index]), index);
        }
    }
    [[nodiscard]] TransferProfile profile(const Transfer& transfer) const;
    [[nodiscard]] Cost cost(const Transfer& transfer) const;

    MemorySystem memory;
    std::array<Direction, 2> port_reads, port_writes;
    std::array<Direction, region_count> region_reads, region_writes;
    int transfers_in_flight = 1;
    double transfer_setup_cycles = 0, round_trip_cycles = 0;
    /// How far the reads of commands and of a transfer run ahead of their use.
    double commands_ahead_bytes = 1, transfer_ahead_bytes = std::numeric_limits<double>::infinity();
    /// The share of the shorter that is lost while both halves of the pipeline work at once.
    double stage_conflict = 0;
};

/// A constant that only measurement gives, and that is therefore an option of the models.
template <class Calibration> struct Fitted {
    const char* name;
    double Calibration::*field;
    double minimum, maximum;
    const char* help;
};

template <class Calibration, size_t Count>
std::vector<OptionSpec> options_of(const std::array<Fitted<Calibration>, Count>& constants) {
    std::vector<OptionSpec> options;
    options.reserve(Count);
    for (const auto& constant : constants) {
        options.push_back({.name = constant.name,
                           .default_value = Calibration{}.*constant.field,
                           .help = constant.help,
                           .minimum = constant.minimum,
                           .maximum = constant.maximum});
    }
    return options;
}

template <class Calibration, size_t Count>
Calibration calibration_in(const Options& options,
                           const std::array<Fitted<Calibration>, Count>& constants) {
    Calibration calibration;
    for (const auto& constant : constants) {
        calibration.*constant.field = options.number(constant.name);
    }
    return calibration;
}

} // namespace carina::ethos_u::timing
