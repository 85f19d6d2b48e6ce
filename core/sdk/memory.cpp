// The names of memories and their modes, and the sizes of a Program's memories.
#include <carina/program.hpp>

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

int64_t Program::bytes_in(Memory memory) const {
    switch (memory) {
    case Memory::Constants: return constant_bytes;
    case Memory::Arena: return arena_bytes;
    case Memory::Cache: return cache_bytes;
    case Memory::Internal: break;
    }
    return 0;
}

} // namespace carina
