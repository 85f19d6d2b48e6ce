// The numbers in which one Ethos-U configuration differs from another. Each chip's plugin has the
// table of its own configurations.
#pragma once

#include <carina/ethos_u/packed.hpp>
#include <carina/target.hpp>

#include <span>
#include <string_view>

namespace carina::ethos_u {

/// Cycles per element of the output stage.
struct OutputRates {
    double unary_32 = 0, binary_32 = 0; ///< Elementwise with a 32-bit input.
    double multiply_to_32 = 0;
    double multiply = 0; ///< Also any job with 40-bit accumulators.
    double add_narrow = 0, add_wide = 0;
    double max_pool = 0;
    double other = 0;
    double table = 0, clamp = 0;
};

struct Accelerator {
    std::string_view name;   ///< "ethos-u55-128".
    std::string_view family; ///< "ethos-u55".
    int macs = 0;            ///< Over all cores.
    uint32_t config_word = 0;
    int cores = 1;
    int address_bits = 32;
    int beat_bytes = 8;
    int transfers_in_flight = 1;
    bool second_port_writes = false;
    bool has_parallel_mode = false; ///< The PARALLEL_MODE register exists, and must be set.
    bool aligned_transfers = true;  ///< A transfer between memories needs multiples of 16.
    int driver_max_reads = 0, driver_max_writes = 0;

    int micro_height = 1, micro_width = 1, micro_depth = 8;
    int banks = 0; ///< Of 1 KiB, per core. Tables lie in the last two.
    /// Buffers take a multiple of this many banks.
    int input_granule = 0, input_32_granule = 0;
    int accumulator_granule = 0, accumulator_40_granule = 0;

    int weight_step_cycles = 32; ///< The least that one step of the MAC array takes.
    int accumulator_stall = 2, accumulator_40_stall = 2;
    OutputRates output;

    /// With 16 banks, a job without a table uses the tables' banks too.
    [[nodiscard]] constexpr bool keeps_tables() const { return banks > 16; }
    [[nodiscard]] constexpr int table_bank() const { return banks - 2; }
    /// The end of the banks that a job may use for its buffers.
    [[nodiscard]] constexpr int top_bank(bool uses_table) const {
        return uses_table || keeps_tables() ? table_bank() : banks;
    }
};

/// The configurations of the chip whose plugin this library is linked into, which defines it.
std::span<const Accelerator> accelerators();

/// Throws `Error` if `chip` is none of `accelerators()`.
const Accelerator& accelerator_of(const Chip& chip);
Chip chip_of(const Accelerator& accelerator);

} // namespace carina::ethos_u
