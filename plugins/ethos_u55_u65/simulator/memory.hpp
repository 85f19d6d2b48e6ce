// What a call can reach: its regions, and the tables in SHRAM. Addresses are trusted here, because
// the simulator has checked each operation against the regions' sizes.
#pragma once

#include "ethos_u55_u65/decoder/filter.hpp"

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

class CallMemory {
public:
    /// `arena` is the call's own part. The cache and the tables start as junk.
    CallMemory(const Accelerator& accelerator, const Call& call, std::span<uint8_t> arena);

    [[nodiscard]] Values<int32_t> read(const FeatureMap& map);
    /// All the channels of one pixel. The rest of its last brick becomes junk.
    void write(const FeatureMap& map, int y, int x, std::span<const int32_t> values);

    [[nodiscard]] CoreStreams streams(const std::array<Extent, 2>& extents);
    void copy(const DmaOperation& dma);

    [[nodiscard]] const uint8_t* table(int slot) const {
        return &tables_[static_cast<size_t>(slot) * shram::table_slot_bytes];
    }
    void spoil_tables();

private:
    const uint8_t* readable(int region);
    uint8_t* writable(int region);

    int64_t table_address_, cache_bytes_;
    std::span<const uint8_t> constants_;
    std::span<uint8_t> arena_;
    std::vector<uint8_t> cache_; ///< Made on first use.
    std::array<uint8_t, size_t{shram::table_slots} * shram::table_slot_bytes> tables_{};
};

} // namespace carina::ethos_u::decoded
