#include "plan/allocate.hpp"

#include <gtest/gtest.h>

#include <random>

namespace carina {
namespace {

/// Paints every item's bytes at every step, and counts the bytes that are painted twice.
int collisions(const std::vector<Item>& items, const Allocation& allocation) {
    int count = 0;
    for (int step = 0; step < 40; ++step) {
        std::vector<int> painted(static_cast<size_t>(allocation.size_bytes));
        for (size_t i = 0; i < items.size(); ++i) {
            ByteRange bytes{0, items[i].steps.meets({step, step + 1}) ? items[i].size_bytes : 0};
            for (const Extent& extent : items[i].extents) {
                bytes = extent.step <= step && step < items[i].steps.end ? extent.bytes : bytes;
            }
            for (int64_t at = bytes.begin; at < bytes.end; ++at) {
                count += painted.at(static_cast<size_t>(allocation.offsets[i] + at))++;
            }
        }
    }
    return count;
}

/// Ten rows of 16 bytes: it grows from `born` on, and shrinks from ten steps later.
Item flowing(int born, bool grows_down, bool shrinks_down) {
    Item item{160, 16, {std::max(born, 0), born + 20}};
    for (int row = 0; row < 10 && born >= 0; ++row) {
        const int64_t size = int64_t{16} * (row + 1);
        item.set_extent(born + row, grows_down ? ByteRange{0, size} : ByteRange{160 - size, 160});
    }
    for (int row = 0; row < 10; ++row) {
        const int64_t gone = int64_t{16} * row;
        item.set_extent(born + 10 + row,
                        shrinks_down ? ByteRange{gone, 160} : ByteRange{0, 160 - gone});
    }
    return item;
}

TEST(Allocate, RandomItemsNeverCollideAndComeNearTheBound) {
    std::minstd_rand random(7);
    const auto below = [&](int limit) {
        return static_cast<int>(random() % static_cast<unsigned>(limit));
    };
    double total_gap = 0;
    constexpr int trials = 60;
    for (int trial = 0; trial < trials; ++trial) {
        std::vector<Item> items;
        for (int i = 0; i < 25; ++i) {
            const int begin = below(30);
            Item item{int64_t{16} * (1 + below(12)),
                      below(8) == 0 ? 64 : 16,
                      {begin, begin + 1 + below(8)}};
            if (below(4) == 0) {
                item.set_extent(item.steps.end - 1, {item.size_bytes / 2, item.size_bytes});
            }
            items.push_back(item);
        }
        const Allocation allocation = allocate(items, 0);
        ASSERT_EQ(collisions(items, allocation), 0);
        ASSERT_TRUE(is_valid(items, allocation.offsets));
        const std::vector<int64_t> in_use = bytes_in_use(items);
        const int64_t bound = *std::max_element(in_use.begin(), in_use.end());
        ASSERT_GE(allocation.size_bytes, bound);
        total_gap +=
            static_cast<double>(allocation.size_bytes - bound) / static_cast<double>(bound);
    }
    EXPECT_LT(total_gap / trials, 0.02);
}

TEST(Allocate, ThousandsOfItemsAliveTogetherStillShareMemory) {
    std::vector<Item> items;
    for (int i = 0; i < 3600; ++i) {
        const int begin = i / 1800 * 20 + i % 7;
        items.push_back({int64_t{16} * (1 + i % 3), i % 600 == 0 ? 64 : 16, {begin, begin + 13}});
    }
    const Allocation allocation = allocate(items, 0);
    EXPECT_EQ(collisions(items, allocation), 0);
    EXPECT_LE(allocation.size_bytes, 1800 * 32 + 3 * 48);
}

TEST(Allocate, AnOutputFollowsItsInputOneRowBehind) {
    const std::vector<Item> items{flowing(-10, true, true), flowing(0, true, true)};
    EXPECT_EQ(least_span(items[0], items[1]), 176);
    const Allocation allocation = allocate(items, 0);
    EXPECT_EQ(allocation.offsets, (std::vector<int64_t>{16, 0}));
}

TEST(Allocate, AlternatingDirectionsDoNotDrift) {
    const std::vector<Item> one_way{flowing(-10, true, true), flowing(0, true, true),
                                    flowing(10, true, true), flowing(20, true, true)};
    const std::vector<Item> to_and_fro{flowing(-10, true, true), flowing(0, true, false),
                                       flowing(10, false, true), flowing(20, true, true)};
    EXPECT_EQ(allocate(one_way, 0).size_bytes, 208);
    EXPECT_EQ(allocate(to_and_fro, 0).size_bytes, 176);
    EXPECT_EQ(collisions(to_and_fro, allocate(to_and_fro, 0)), 0);
}

TEST(Allocate, ValidityRefusesOverlapAndMisalignment) {
    const std::vector<Item> items{{32, 16, {0, 2}}, {32, 16, {1, 3}}};
    EXPECT_TRUE(is_valid(items, {0, 32}));
    EXPECT_FALSE(is_valid(items, {0, 16}));
    EXPECT_FALSE(is_valid(items, {0, 40}));
}

} // namespace
} // namespace carina
