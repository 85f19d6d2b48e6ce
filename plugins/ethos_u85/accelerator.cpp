#include "ethos_u85/accelerator.hpp"

#include <carina/error.hpp>

namespace carina::ethos_u85 {
namespace {

constexpr int kib = 1024;

// clang-format off
constexpr std::array sizes{
    Accelerator{.name = "ethos-u85-128", .macs = 128, .config_word = 0x20000117,
                .sram_ports = 2, .external_ports = 1, .weight_decoders = 1,
                .input_buffer_bytes = 8 * kib, .accumulator_buffer_bytes = 8 * kib,
                .output_buffer_bytes = 2 * kib, .chain_slot_bytes = 128,
                .micro_depths = {16, 8, 0, 0, 0, 0}},
    Accelerator{.name = "ethos-u85-256", .macs = 256, .config_word = 0x20000118,
                .sram_ports = 2, .external_ports = 1, .weight_decoders = 1,
                .input_buffer_bytes = 16 * kib, .accumulator_buffer_bytes = 16 * kib,
                .output_buffer_bytes = 2 * kib, .chain_slot_bytes = 256,
                .micro_depths = {0, 16, 8, 8, 0, 0}},
    Accelerator{.name = "ethos-u85-512", .macs = 512, .config_word = 0x20001119,
                .sram_ports = 2, .external_ports = 1, .weight_decoders = 2,
                .input_buffer_bytes = 16 * kib, .accumulator_buffer_bytes = 32 * kib,
                .output_buffer_bytes = 4 * kib, .chain_slot_bytes = 512,
                .micro_depths = {0, 0, 16, 16, 0, 0}},
    Accelerator{.name = "ethos-u85-1024", .macs = 1024, .config_word = 0x2000251A,
                .sram_ports = 2, .external_ports = 2, .weight_decoders = 4,
                .input_buffer_bytes = 16 * kib, .accumulator_buffer_bytes = 64 * kib,
                .output_buffer_bytes = 4 * kib, .chain_slot_bytes = 1024,
                .micro_depths = {0, 0, 32, 32, 16, 0}},
    Accelerator{.name = "ethos-u85-2048", .macs = 2048, .config_word = 0x2000261B,
                .sram_ports = 4, .external_ports = 2, .weight_decoders = 4,
                .input_buffer_bytes = 32 * kib, .accumulator_buffer_bytes = 128 * kib,
                .output_buffer_bytes = 8 * kib, .chain_slot_bytes = 2048,
                .micro_depths = {0, 0, 64, 64, 0, 16}},
};
// clang-format on

} // namespace

std::span<const Accelerator> accelerators() {
    return sizes;
}

const Accelerator& accelerator_of(const Chip& chip) {
    for (const Accelerator& accelerator : sizes) {
        if (accelerator.name == chip.name) {
            return accelerator;
        }
    }
    throw Error("this component is for the " + std::string(family_name) + ", but the chip is " +
                chip.name + "; name the component of that chip's plugin");
}

Chip chip_of(const Accelerator& accelerator) {
    return {.name = std::string(accelerator.name),
            .family = std::string(family_name),
            .macs_per_cycle = accelerator.macs,
            .beat_bytes = beat_bytes,
            .transfers_in_flight = transfers_in_flight,
            .brick_depth = brick_depth,
            .job_command_bytes = 128,
            .repeat_command_bytes = 44,
            .transfer_command_bytes = 32};
}

} // namespace carina::ethos_u85
