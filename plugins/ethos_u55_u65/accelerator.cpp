#include "ethos_u55_u65/accelerator.hpp"

#include <carina/error.hpp>

namespace carina::ethos_u {

const Accelerator& accelerator_of(const Chip& chip) {
    for (const Accelerator& accelerator : accelerators()) {
        if (accelerator.name == chip.name) {
            return accelerator;
        }
    }
    throw Error("this component is for the " + std::string(accelerators().front().family) +
                ", but the chip is " + chip.name + "; name the component of that chip's plugin");
}

Chip chip_of(const Accelerator& accelerator) {
    return {.name = std::string(accelerator.name),
            .family = std::string(accelerator.family),
            .macs_per_cycle = accelerator.macs,
            .beat_bytes = accelerator.beat_bytes,
            .transfers_in_flight = accelerator.transfers_in_flight,
            .brick_depth = brick_depth,
            .keeps_tables = accelerator.keeps_tables(),
            .job_command_bytes = 112,
            .repeat_command_bytes = 44,
            .transfer_command_bytes = 32,
            .second_port_writes = accelerator.second_port_writes};
}

} // namespace carina::ethos_u
