// What a call can reach: its regions, and the chip's tables. Addresses are trusted here, because
// the simulator has checked each operation against the regions' sizes.
#pragma once

#include "ethos_u/instruments/operands.hpp"
#include "ethos_u/instruments/table_slots.hpp"

#include <carina/binary.hpp>

#include <algorithm>

namespace carina::ethos_u::decoded {

/// A feature map's elements less its zero point, as [y][x][channel].
template <class Value> struct Values {
    int width = 1, depth = 1;
    std::vector<Value> elements;

    [[nodiscard]] const Value* pixel(int y, int x) const {
        return &elements[(static_cast<size_t>(y) * width + x) * depth];
    }
};

/// Calls `visit(address, channels)` for each run of a pixel's channels that is adjacent in memory.
template <class Visit> void for_each_run(const FeatureMap& map, int y, int x, Visit visit) {
    const int length = map.bricks ? brick_depth : map.depth;
    int64_t address = map.address(y, x);
    for (int first = 0; first < map.depth; first += length, address += map.stride_c) {
        visit(address, Range{first, std::min(first + length, map.depth)});
    }
}

/// An input's rows may lie on one another, so its region does not bound its size.
inline constexpr int64_t max_input_elements = int64_t{1} << 28;

class CallMemory {
public:
    /// `arena` is the whole model's. The cache and the tables start as junk. Throws `Error` for a
    /// bare payload, and if the arena is too small.
    CallMemory(const Call& call, std::span<uint8_t> arena);

    /// Throws `Error` if the map is too large to simulate. Only the second takes 64-bit elements.
    [[nodiscard]] Values<int32_t> read(const FeatureMap& map);
    [[nodiscard]] Values<int64_t> read_wide(const FeatureMap& map);
    /// All the channels of one pixel. The rest of its last brick becomes junk.
    void write(const FeatureMap& map, int y, int x, std::span<const int32_t> values);
    void write(const FeatureMap& map, int y, int x, std::span<const int64_t> values);

    [[nodiscard]] std::span<const uint8_t> bytes(const Extent& extent);
    void copy(const Extent& from, const Extent& to);

    void load_table(const Extent& from, int64_t start);
    [[nodiscard]] const uint8_t* table(int slot) const {
        return &tables_[static_cast<size_t>(slot) * table_slot_bytes];
    }
    void spoil_tables();

private:
    const uint8_t* readable(int region);
    uint8_t* writable(int region);

    int64_t cache_bytes_;
    std::array<const uint8_t*, region::count> constants_{};
    std::array<uint8_t*, region::count> parts_{}; ///< Of the arena.
    std::vector<uint8_t> cache_;                  ///< Made on first use.
    std::array<uint8_t, size_t{table_slot_count} * table_slot_bytes> tables_{};
};

} // namespace carina::ethos_u::decoded
