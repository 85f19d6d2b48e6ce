// The names of memories, their modes and their regions, and the sizes of each.
#include <carina/exporter.hpp>

namespace carina {

std::string_view name_of(Memory memory) {
    static constexpr std::array<std::string_view, memory_count> names{"constants", "arena", "cache",
                                                                      "internal"};
    return names[index_of(memory)];
}

std::string_view name_of(MemoryMode mode) {
    static constexpr std::array<std::string_view, memory_mode_count> names{
        "sram-only", "shared-sram", "dedicated-sram"};
    return names[index_of(mode)];
}

std::string_view name_of(RegionUse use) {
    static constexpr std::array<std::string_view, region_use_count> names{
        "none", "inputs", "outputs", "state", "resident", "bank"};
    return names[index_of(use)];
}

int MemorySystem::region_for(RegionUse use) const {
    const auto* found = std::ranges::find(regions, use, &MemoryRegion::use);
    return found == regions.end() ? 0 : static_cast<int>(found - regions.begin());
}

Memory MemorySystem::memory_of(int region) const {
    const RegionUse use = regions[static_cast<size_t>(region)].use;
    return use == RegionUse::Resident || use == RegionUse::Bank ? sram() : Memory::Arena;
}

bool MemorySystem::has_regions() const {
    return std::ranges::count(regions, RegionUse::None, &MemoryRegion::use) != std::ssize(regions);
}

int64_t Compilation::resident_bytes() const {
    int64_t bytes = program.region_bytes[target.memory.region_for(RegionUse::Resident)];
    for (const Call& call : binary.calls) {
        const auto size = static_cast<int64_t>(call.payload.size());
        bytes += target.memory.resident_commands ? round_up(size, target.chip.alignment_bytes) : 0;
    }
    return bytes;
}

int64_t Program::bytes_in(Memory memory, int region) const {
    if (region != 0) {
        return region_bytes[static_cast<size_t>(region)];
    }
    switch (memory) {
    case Memory::Constants: return constant_bytes;
    case Memory::Arena: return arena_bytes;
    case Memory::Cache: return cache_bytes;
    case Memory::Internal: break;
    }
    return 0;
}

} // namespace carina
