// Where in SHRAM the tables lie, and what destroys them.
#pragma once

#include "ethos_u/instruments/table_slots.hpp"
#include "ethos_u55_u65/decoder/operation.hpp"

namespace carina::ethos_u::decoded {

inline bool destroys_tables(const Accelerator& accelerator, const KernelOperation& kernel) {
    return !accelerator.keeps_tables() && !kernel.uses_table();
}

/// Where a DMA to SHRAM starts to write, counted from the first slot.
inline int64_t table_start(const Accelerator& accelerator, const Extent& destination) {
    return destination.base - int64_t{accelerator.table_bank()} * shram::bank_bytes;
}

} // namespace carina::ethos_u::decoded
