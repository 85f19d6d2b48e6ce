// Tracks what each table slot of SHRAM holds, so that a kernel is seen to use a table that was
// never loaded, or that something has overwritten since.
#pragma once

#include "ethos_u55_u65/accelerator.hpp"
#include "ethos_u55_u65/decoder/findings.hpp"
#include "ethos_u55_u65/decoder/operation.hpp"

namespace carina::ethos_u::decoded {

inline bool destroys_tables(const Accelerator& accelerator, const KernelOperation& kernel) {
    return !accelerator.keeps_tables() && !kernel.uses_table();
}

/// The slots of which a DMA to SHRAM writes any byte.
Range slots_under(const Accelerator& accelerator, const Extent& destination);

class Tables {
public:
    Tables(const Accelerator& accelerator, Findings& findings)
        : accelerator_(accelerator), findings_(findings) {}

    void issue(int64_t offset, const KernelOperation& kernel);
    void issue(int64_t offset, const DmaOperation& dma);

private:
    struct Slot {
        std::optional<int64_t> writer; ///< The offset of the operation that wrote it last.
        bool loaded = false;           ///< That was a DMA, and it filled the slot.
        int used_with = 0;             ///< The slots of the table that it was last read as.
    };

    const Accelerator& accelerator_;
    Findings& findings_;
    std::array<Slot, shram::table_slots> slots_;
};

} // namespace carina::ethos_u::decoded
