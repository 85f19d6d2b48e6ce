// Which table lies in which of the slots for tables.
#pragma once

#include "ethos_u/command_format.hpp"

#include <carina/values.hpp>

#include <array>
#include <optional>

namespace carina::ethos_u::encoder {

class TableSlots {
public:
    [[nodiscard]] std::optional<int> find(ConstantId table) const;
    /// Chooses slots for a table: those whose tables are needed again last.
    int place(ConstantId table, int64_t size_bytes);
    /// Times are in operations; `next` is that of the next one to use the table.
    void use(ConstantId table, int now, int next);
    void clear() { slots_ = {}; }

private:
    struct Slot {
        std::optional<ConstantId> table;
        int last_use = -1, next_use = INT32_MAX;
    };
    std::array<Slot, table_slot_count> slots_;
};

} // namespace carina::ethos_u::encoder
