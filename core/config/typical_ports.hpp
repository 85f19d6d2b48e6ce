// What to assume of a memory whose speed a board does not state.
#pragma once

#include <carina/target.hpp>

namespace carina {

/// Gives the port the speed of its kind in Arm's reference systems, and their latencies and bursts
/// where it has none. Without `has_kind`, the second port is taken for what the memory mode usually
/// has there. Returns the assumption as a clause; empty for SRAM or an unused port, which need
/// none.
std::string assume_typical_figures(MemorySystem& memory, size_t index, bool has_kind);

} // namespace carina
