#include "ethos_u55_u65/checker/tables.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace carina::ethos_u::decoded {
namespace {

int64_t address_of_slot(const Accelerator& accelerator, int slot) {
    return int64_t{accelerator.table_bank()} * shram::bank_bytes +
           int64_t{slot} * shram::table_slot_bytes;
}

} // namespace

Range slots_under(const Accelerator& accelerator, const Extent& destination) {
    const auto inside = [&](int64_t address) {
        return static_cast<int>(
            std::clamp<int64_t>(address - address_of_slot(accelerator, 0), 0,
                                int64_t{shram::table_slots} * shram::table_slot_bytes));
    };
    return {inside(destination.base) / shram::table_slot_bytes,
            divide_up(inside(destination.base + destination.length), shram::table_slot_bytes)};
}

void Tables::issue(int64_t offset, const KernelOperation& kernel) {
    if (destroys_tables(accelerator_, kernel)) {
        for (Slot& slot : slots_) {
            if (slot.loaded) {
                slot = {.writer = offset};
            }
        }
    }
    const Range used = kernel.table_slots();
    for (int index = used.begin; index < std::min(used.end, shram::table_slots); ++index) {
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

void Tables::issue(int64_t offset, const DmaOperation& dma) {
    const Extent& to = dma.destination;
    const Range written = dma.to_shram ? slots_under(accelerator_, to) : Range{};
    for (int index = written.begin; index < written.end; ++index) {
        slots_[index] = {.writer = offset,
                         .loaded = to.base <= address_of_slot(accelerator_, index) &&
                                   to.base + to.length >= address_of_slot(accelerator_, index + 1)};
    }
}

} // namespace carina::ethos_u::decoded
