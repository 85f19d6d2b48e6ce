#include "ethos_u55_u65/timing/machine.hpp"

#include <bit>

namespace carina::ethos_u::timing {
namespace {

using Constant = Fitted<Calibration>;

constexpr int burst_beats = 8;

constexpr std::array constants{
    Constant{"stage_conflict", &Calibration::stage_conflict, 0, 1,
             "The share of the shorter that is lost while the MAC array and the output stage work "
             "at once."},
    Constant{"decoded_weights_per_cycle", &Calibration::decoded_weights_per_cycle, 1, 64,
             "Of one core's weight decoder, padding included."},
    Constant{"dense_pixel_cycles", &Calibration::dense_pixel_cycles, 0, 64,
             "The least that one NHWC pixel takes to enter an input buffer."},
    Constant{"round_trip_cycles", &Calibration::round_trip_cycles, 0, 10000,
             "What the NPU adds to a memory's latency."},
    Constant{"completion_cycles", &Calibration::completion_cycles, 0, 10000,
             "From the answer to a block's last write until it counts as written."},
    Constant{"transfer_setup_cycles", &Calibration::transfer_setup_cycles, 0, 10000,
             "From the start of a DMA to its first read."},
    Constant{"weights_ahead_bytes", &Calibration::weights_ahead_bytes, 16, 1 << 20,
             "How much of its weight stream one core asks for ahead of the decoder."},
};

/// Where a board states no limit on outstanding bursts, the driver's holds, and the board's burst
/// length stands for the cost of short accesses: no burst is cheaper than one of that length.
Direction direction_of(const Port& port, int latency, int stated_limit, int driver_limit,
                       int beat_bytes, const Calibration& calibration) {
    const int outstanding = stated_limit > 0 ? stated_limit : driver_limit;
    const int least_beats =
        stated_limit > 0 ? 1 : std::min(port.burst_bytes / beat_bytes, burst_beats);
    Direction direction{.round_trip = latency + calibration.round_trip_cycles,
                        .beat_shift = std::countr_zero(static_cast<unsigned>(beat_bytes)),
                        .burst_shift = std::countr_zero(unsigned{burst_beats})};
    for (int beats = 1; beats <= burst_beats; ++beats) {
        const double charged = std::max(beats, least_beats);
        const double bus = charged / port.clock_scale;
        const double in_flight = static_cast<double>(latency + beats) / outstanding;
        direction.burst[beats] = {std::max({charged, bus, in_flight}), bus,
                                  static_cast<double>(beats * beat_bytes)};
    }
    direction.streamed_byte =
        direction.burst[burst_beats] * (1 / direction.burst[burst_beats].bytes);
    return direction;
}

} // namespace

std::vector<OptionSpec> calibration_options() {
    return options_of(constants);
}

Machine::Machine(const Settings& settings)
    : accelerator(accelerator_of(settings.target.chip)),
      calibration(calibration_in(settings.options, constants)) {
    transfers_in_flight = accelerator.transfers_in_flight;
    transfer_setup_cycles = calibration.transfer_setup_cycles;
    round_trip_cycles = calibration.round_trip_cycles;
    commands_ahead_bytes = 256; // Assumed.
    stage_conflict = calibration.stage_conflict;
    set_memory(settings.target.memory, [&](const Port& port, size_t /*index*/) {
        return std::pair(
            direction_of(port, port.read_latency, port.max_reads, accelerator.driver_max_reads,
                         accelerator.beat_bytes, calibration),
            direction_of(port, port.write_latency, port.max_writes, accelerator.driver_max_writes,
                         accelerator.beat_bytes, calibration));
    });
    per_core = 1.0 / accelerator.cores;
    cycles_per_weight = 1 / calibration.decoded_weights_per_cycle;
    per_weight_ahead = per_core / calibration.weights_ahead_bytes;
}

} // namespace carina::ethos_u::timing
