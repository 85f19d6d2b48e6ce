#include "ethos_u85/timing/machine.hpp"

namespace carina::ethos_u85::timing {
namespace {

using Constant = Fitted<Calibration>;

constexpr std::array constants{
    Constant{"round_trip_cycles", &Calibration::round_trip_cycles, 0, 10000,
             "What the NPU adds to a memory's latency."},
    Constant{"completion_cycles", &Calibration::completion_cycles, 0, 10000,
             "From the answer to a block's last write until it counts as written."},
    Constant{"first_fetch_share", &Calibration::first_fetch_share, 0, 1,
             "The share of its first input block that the MAC array waits for."},
    Constant{"last_block_share", &Calibration::last_block_share, 0, 1,
             "The share of the last block's output that comes after the MAC array has ended."},
    Constant{"dense_pixel_cycles", &Calibration::dense_pixel_cycles, 0, 64,
             "The least that one NHWC pixel takes to enter the input buffer."},
    Constant{"transfer_setup_cycles", &Calibration::transfer_setup_cycles, 0, 10000,
             "From the start of a DMA to its first read."},
    Constant{"transfer_buffer_share", &Calibration::transfer_buffer_share, 0.01, 1,
             "The share of the DMA's buffer that is in flight."},
    Constant{"commands_ahead_bytes", &Calibration::commands_ahead_bytes, 16, 1 << 20,
             "How far commands are fetched ahead of the reader."},
};

/// The figures of one size.
struct Rates {
    ReadBuffers buffers;
    std::array<double, 4> outputs; ///< Elements a cycle, of 8, 16, 32 and 64 bits.
    double words;                  ///< 32 bits into or out of a chain, or two such operands.
};

// clang-format off
constexpr std::array<Rates, 5> rates{{
    {{1024, 2048, 2048, 1664}, {2, 2, 2, 1}, 1},
    {{1664, 2048, 2048, 2048}, {4, 4, 4, 2}, 2},
    {{2048, 4096, 4096, 2048}, {8, 8, 4, 2}, 4},
    {{4096, 6656, 3328, 4096}, {16, 8, 4, 2}, 8},
    {{4096, 8192, 4096, 4096}, {32, 16, 8, 4}, 16}}};
// clang-format on

constexpr double divide_cycles = 33;

const Rates& rates_of(const Accelerator& accelerator) {
    return rates[&accelerator - accelerators().data()];
}

/// By how much a memory that pauses lengthens a round trip, on average. The request that meets a
/// pause spends the rest of its own latency meanwhile, which is half of it on average.
double pause_stretch(const Port& port, int latency) {
    const double pause = port.pause_cycles;
    const double lost = latency < pause ? pause - latency / 2.0 : pause * pause / (2.0 * latency);
    return port.pause_period > pause && pause > 0 ? 1 / (1 - lost / port.pause_period) : 1;
}

/// One direction of all the ports of a kind, over which traffic is taken to spread evenly. A port's
/// `clock_scale` is its mean rate, pauses included.
Direction direction_of(const Port& port, int latency, int outstanding, double round_trip_cycles) {
    const double stretch = pause_stretch(port, latency);
    const int longest = port.burst_bytes == 0 ? Direction::most_burst_beats
                                              : std::clamp(port.burst_bytes / beat_bytes, 1,
                                                           Direction::most_burst_beats);
    Direction direction{.round_trip = latency * stretch + round_trip_cycles,
                        .beat_shift = std::countr_zero(unsigned{beat_bytes}),
                        .burst_shift =
                            static_cast<int>(std::bit_width(static_cast<unsigned>(longest))) - 1};
    for (int beats = 1; beats <= longest; ++beats) {
        const double bus = beats / port.clock_scale;
        const double in_flight = (latency + beats) * stretch / outstanding;
        direction.burst[beats] = {std::max(std::max<double>(beats, in_flight) / port.count, bus),
                                  bus, static_cast<double>(beats * beat_bytes)};
    }
    const Demand& whole = direction.burst[1 << direction.burst_shift];
    direction.streamed_byte = whole * (1 / whole.bytes);
    return direction;
}

} // namespace

std::vector<OptionSpec> calibration_options() {
    return options_of(constants);
}

Machine::Machine(const Settings& settings)
    : accelerator(accelerator_of(settings.target.chip)),
      calibration(calibration_in(settings.options, constants)),
      buffers(rates_of(accelerator).buffers) {
    Platform::transfers_in_flight = ethos_u85::transfers_in_flight;
    transfer_setup_cycles = calibration.transfer_setup_cycles;
    round_trip_cycles = calibration.round_trip_cycles;
    commands_ahead_bytes = calibration.commands_ahead_bytes;
    transfer_ahead_bytes = buffers.stream * calibration.transfer_buffer_share;
    input_bytes_per_cycle *= accelerator.macs == 2048 ? 1.2 : 1; // Fitted.
    set_memory(settings.target.memory, [&](Port port, size_t index) {
        // A board may describe more ports than this size has. Where it states no limits, the
        // driver's hold.
        const int count =
            std::min(port.count, index == 0 ? accelerator.sram_ports : accelerator.external_ports);
        port.clock_scale *= static_cast<double>(count) / std::exchange(port.count, count);
        const auto [reads, writes] = index == 0 ? std::pair(12, 16) : std::pair(64, 32);
        return std::pair(
            direction_of(port, port.read_latency, port.max_reads > 0 ? port.max_reads : reads,
                         round_trip_cycles),
            direction_of(port, port.write_latency, port.max_writes > 0 ? port.max_writes : writes,
                         round_trip_cycles));
    });
}

double Machine::output_cycles(const JobData& data) const {
    const Rates& own = rates_of(accelerator);
    const std::array<int, 3> axes = stored_axes(data.transpose);
    const bool turns = std::ranges::find(axes, 1) < std::ranges::find(axes, 0) ||
                       data.reverse == code::Reverse::Width;
    double cycles = 0;
    for (int index = 0; index < data.step_count && !data.keeps_accumulators; ++index) {
        const auto [mode, input_bytes, output_bytes] = data.steps[index];
        const bool chains_words =
            (index > 0 && input_bytes == 4) || (index + 1 < data.step_count && output_bytes == 4);
        const bool is_slow = turns || chains_words ||
                             (mode == JobMode::Binary && input_bytes == 4) ||
                             (mode == JobMode::Resize && input_bytes == 2);
        const double rate = own.outputs[std::countr_zero(output_bytes)];
        cycles += mode == JobMode::Divide ? divide_cycles
                                          : 1 / (is_slow ? std::min(rate, own.words) : rate);
    }
    return cycles;
}

} // namespace carina::ethos_u85::timing
