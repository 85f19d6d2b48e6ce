#include "ethos_u/instruments/table_slots.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace carina::ethos_u::decoded {

Range slots_holding(int64_t start, int64_t length) {
    const auto inside = [](int64_t address) {
        return static_cast<int>(
            std::clamp<int64_t>(address, 0, int64_t{table_slot_count} * table_slot_bytes));
    };
    return {inside(start) / table_slot_bytes, divide_up(inside(start + length), table_slot_bytes)};
}

void LoadedTables::destroy(int64_t offset) {
    for (Slot& slot : slots_) {
        if (slot.loaded) {
            slot = {.writer = offset};
        }
    }
}

void LoadedTables::use(Range used) {
    for (int index = used.begin; index < std::min(used.end, table_slot_count); ++index) {
        Slot& slot = slots_[index];
        std::string fault;
        if (!slot.writer) {
            fault = "nothing in this stream has loaded";
        } else if (!slot.loaded) {
            fault = fmt::format("holds no table since the operation at {:#x}", *slot.writer);
        } else if (slot.writer != slots_[used.begin].writer ||
                   (slot.used_with != 0 && slot.used_with != used.size())) {
            fault = fmt::format("the DMA at {:#x} loaded with another table", *slot.writer);
        }
        if (!fault.empty()) {
            findings_.add(Rule::StaleTable,
                          fmt::format("its table takes slot {}, which {}", index, fault));
            return;
        }
        slot.used_with = used.size();
    }
}

void LoadedTables::load(int64_t offset, int64_t start, int64_t length) {
    const Range written = slots_holding(start, length);
    for (int index = written.begin; index < written.end; ++index) {
        const int64_t first = int64_t{index} * table_slot_bytes;
        slots_[index] = {.writer = offset,
                         .loaded = start <= first && start + length >= first + table_slot_bytes};
    }
}

} // namespace carina::ethos_u::decoded
