// Reads the section `memory`: the ports, the sizes and the regions.
#pragma once

#include "pipeline/pipeline.hpp"

namespace carina {

/// The pipeline has its clock, runtime and architecture already.
void read_memory(const Node& document, Pipeline& pipeline);

/// Gives a region of that use a base address, and returns its number. Inputs, outputs and state
/// have fixed ones, which other tools expect; a bank that has taken one moves on. Throws `Error`
/// if none is left.
int add_region(MemorySystem& memory, MemoryRegion region);

} // namespace carina
