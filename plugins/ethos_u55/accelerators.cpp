// The Ethos-U55's configurations.
#include "ethos_u55_u65/accelerator.hpp"

namespace carina::ethos_u {
namespace {

constexpr Accelerator on_the_chip(Accelerator accelerator) {
    accelerator.family = "ethos-u55";
    accelerator.address_bits = 32;
    accelerator.beat_bytes = 8;
    accelerator.transfers_in_flight = 1;
    accelerator.second_port_writes = false;
    accelerator.has_parallel_mode = false;
    accelerator.aligned_transfers = true;
    accelerator.driver_max_reads = 32;
    accelerator.driver_max_writes = 16;
    return accelerator;
}

// clang-format off
constexpr std::array configurations{
    on_the_chip({.name = "ethos-u55-32", .macs = 32, .config_word = 0x00001005, .cores = 1,
                 .micro_height = 1, .micro_width = 1, .micro_depth = 4, .banks = 16,
                 .input_granule = 2, .input_32_granule = 4,
                 .accumulator_granule = 4, .accumulator_40_granule = 4,
                 .weight_step_cycles = 16, .accumulator_stall = 3, .accumulator_40_stall = 7,
                 .output = {2, 3, 3, 3, 4, 6, 1, 2, 1, 1}}),
    on_the_chip({.name = "ethos-u55-64", .macs = 64, .config_word = 0x00001006, .cores = 1,
                 .micro_height = 1, .micro_width = 1, .micro_depth = 8, .banks = 16,
                 .input_granule = 2, .input_32_granule = 4,
                 .accumulator_granule = 4, .accumulator_40_granule = 8,
                 .weight_step_cycles = 32, .accumulator_stall = 2, .accumulator_40_stall = 3,
                 .output = {1, 1.5, 1.5, 1.5, 2, 3, 0.5, 1, 1, 1}}),
    on_the_chip({.name = "ethos-u55-128", .macs = 128, .config_word = 0x00001807, .cores = 1,
                 .micro_height = 1, .micro_width = 2, .micro_depth = 8, .banks = 24,
                 .input_granule = 4, .input_32_granule = 8,
                 .accumulator_granule = 8, .accumulator_40_granule = 12,
                 .weight_step_cycles = 32, .accumulator_stall = 2, .accumulator_40_stall = 3,
                 .output = {0.75, 1.25, 0.75, 0.75, 1, 1.5, 0.25, 0.5, 1, 0.5}}),
    on_the_chip({.name = "ethos-u55-256", .macs = 256, .config_word = 0x00003008, .cores = 1,
                 .micro_height = 2, .micro_width = 2, .micro_depth = 8, .banks = 48,
                 .input_granule = 8, .input_32_granule = 16,
                 .accumulator_granule = 16, .accumulator_40_granule = 20,
                 .weight_step_cycles = 32, .accumulator_stall = 2, .accumulator_40_stall = 2,
                 .output = {0.625, 1.125, 0.5, 0.375, 0.5, 0.75, 0.125, 0.25, 1, 0.25}}),
};
// clang-format on

} // namespace

std::span<const Accelerator> accelerators() {
    return configurations;
}

} // namespace carina::ethos_u
