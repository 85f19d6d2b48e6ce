// Tracks what each 256-byte slot of the tables' memory holds, so that a kernel is seen to use a
// table that was never loaded, or that something has overwritten since.
#pragma once

#include "ethos_u/command_format.hpp"
#include "ethos_u/instruments/findings.hpp"

namespace carina::ethos_u::decoded {

/// The slots that hold any of `length` bytes from `start`, which counts from the first slot.
Range slots_holding(int64_t start, int64_t length);

/// Each `offset` is that of a command.
class LoadedTables {
public:
    explicit LoadedTables(Findings& findings) : findings_(findings) {}

    void load(int64_t offset, int64_t start, int64_t length);
    void use(Range used);
    void destroy(int64_t offset);

private:
    struct Slot {
        std::optional<int64_t> writer; ///< The offset of the operation that wrote it last.
        bool loaded = false;           ///< That was a DMA, and it filled the slot.
        int used_with = 0;             ///< The slots of the table that it was last read as.
    };

    Findings& findings_;
    std::array<Slot, table_slot_count> slots_;
};

} // namespace carina::ethos_u::decoded
