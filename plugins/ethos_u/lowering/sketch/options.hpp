// What the user and the host ask of a lowering.
#pragma once

#include <carina/architecture.hpp>
#include <carina/plugin.hpp>

namespace carina::ethos_u {

struct LoweringOptions {
    bool exact = false; ///< Operators that would not match the reference stay on the CPU.
    std::vector<std::string> cpu_operators; ///< Types or names of operators to leave on the CPU.
    Form form = Form::Quick;
    int edition = newest_edition;
    bool proven_only = false; ///< See `Target`, and proven.hpp for what is then avoided.
    Runtime runtime;

    // What the board's memories cost, roughly.
    double cycles_per_constant_byte = 1;
    /// With dedicated SRAM, the arena is in DRAM: the time of a byte, and the least of any burst.
    double cycles_per_arena_byte = 0, cycles_per_arena_burst = 0;
};

} // namespace carina::ethos_u
