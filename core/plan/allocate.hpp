// Offsets for items of one memory, such that no two occupy a byte at the same step.
#pragma once

#include <carina/byte_range.hpp>

namespace carina {

/// From `step` until the next extent, only these bytes of the item are in use. A map that is
/// written in two stripes has two extents: its first half, and then all of it.
struct Extent {
    int step = 0;
    ByteRange bytes;
};

struct Item {
    int64_t size_bytes = 0;
    int alignment_bytes = 16;
    Range steps;
    std::vector<Extent> extents; ///< By step. Before the first, the whole item is in use.
    /// Where there is room to spare, the others are packed first, as if it were not there.
    bool placed_last = false;
    int64_t fixed_offset = -1; ///< If it has no choice. It is then alive from step 0.

    /// `step` is not below that of the last extent.
    void set_extent(int step, ByteRange bytes);
};

struct Allocation {
    std::vector<int64_t> offsets; ///< One for each item.
    int64_t size_bytes = 0;
};

/// Searches for the smallest allocation, and stops at one of `enough_bytes`. No item lies across
/// one of `seams`, which rise and are as aligned as any item.
Allocation allocate(const std::vector<Item>& items, int64_t enough_bytes,
                    std::span<const int64_t> seams = {});

/// Whether those offsets are aligned and free of collisions.
bool is_valid(const std::vector<Item>& items, const std::vector<int64_t>& offsets,
              std::span<const int64_t> seams = {});

/// The bytes in use at each step: no allocation is smaller than the largest.
std::vector<int64_t> bytes_in_use(const std::vector<Item>& items);

/// The fewest bytes in which the two fit, if one may follow the other through memory.
int64_t least_span(const Item& a, const Item& b);

} // namespace carina
