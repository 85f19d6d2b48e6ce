#include "ethos_u/encoder/table_slots.hpp"

#include <algorithm>

namespace carina::ethos_u::encoder {

std::optional<int> TableSlots::find(ConstantId table) const {
    const auto found = std::ranges::find(slots_, table, &Slot::table);
    return found == slots_.end() ? std::nullopt
                                 : std::optional(static_cast<int>(found - slots_.begin()));
}

int TableSlots::place(ConstantId table, int64_t size_bytes) {
    const auto count = static_cast<size_t>(size_bytes / table_slot_bytes);
    size_t best = 0;
    std::pair best_times{INT32_MIN, 0};
    for (size_t first = 0; first < slots_.size(); first += count) {
        // Of equals, the one used longest ago: no unfinished operation is reading that.
        std::pair times{INT32_MAX, INT32_MAX};
        for (const Slot& slot : std::span(slots_).subspan(first, count)) {
            times = {std::min(times.first, slot.next_use), std::min(times.second, -slot.last_use)};
        }
        if (times > best_times) {
            best_times = times;
            best = first;
        }
    }
    for (size_t i = best; i < best + count; ++i) {
        const std::optional<ConstantId> evicted = slots_[i].table;
        for (Slot& slot : slots_) {
            slot = evicted && slot.table == evicted ? Slot{{}, slot.last_use} : slot;
        }
    }
    std::ranges::fill(std::span(slots_).subspan(best, count), Slot{table});
    return static_cast<int>(best);
}

void TableSlots::use(ConstantId table, int now, int next) {
    for (Slot& slot : slots_) {
        slot = slot.table == table ? Slot{table, now, next} : slot;
    }
}

} // namespace carina::ethos_u::encoder
