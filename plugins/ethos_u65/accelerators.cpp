// The Ethos-U65's configurations.
#include "ethos_u55_u65/accelerator.hpp"

namespace carina::ethos_u {
namespace {

constexpr Accelerator on_the_chip(Accelerator accelerator) {
    accelerator.family = "ethos-u65";
    accelerator.address_bits = 40;
    accelerator.beat_bytes = 16;
    accelerator.transfers_in_flight = 2;
    accelerator.second_port_writes = true;
    accelerator.has_parallel_mode = true;
    accelerator.aligned_transfers = false;
    accelerator.driver_max_reads = 64;
    accelerator.driver_max_writes = 32;
    return accelerator;
}

// clang-format off
constexpr std::array configurations{
    on_the_chip({.name = "ethos-u65-256", .macs = 256, .config_word = 0x10003008, .cores = 1,
                 .micro_height = 2, .micro_width = 2, .micro_depth = 8, .banks = 48,
                 .input_granule = 8, .input_32_granule = 16,
                 .accumulator_granule = 16, .accumulator_40_granule = 20,
                 .weight_step_cycles = 32, .accumulator_stall = 2, .accumulator_40_stall = 2,
                 .output = {0.625, 1.125, 0.5, 0.375, 0.5, 0.75, 0.125, 0.25, 1, 0.25}}),
    on_the_chip({.name = "ethos-u65-512", .macs = 512, .config_word = 0x10006009, .cores = 2,
                 .micro_height = 2, .micro_width = 2, .micro_depth = 8, .banks = 48,
                 .input_granule = 8, .input_32_granule = 16,
                 .accumulator_granule = 16, .accumulator_40_granule = 20,
                 .weight_step_cycles = 32, .accumulator_stall = 2, .accumulator_40_stall = 2,
                 .output = {0.3125, 0.5625, 0.25, 0.1875, 0.25, 0.375, 0.0625, 0.125, 0.5, 0.125}}),
};
// clang-format on

} // namespace

std::span<const Accelerator> accelerators() {
    return configurations;
}

} // namespace carina::ethos_u
