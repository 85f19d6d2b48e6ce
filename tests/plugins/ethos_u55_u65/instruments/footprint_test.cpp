// Footprints against sets of bytes that are listed one by one, on seeded random maps.
#include "ethos_u/instruments/footprint.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>

namespace carina::ethos_u::decoded {
namespace {

class Dice {
public:
    int between(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1)); }

    /// Strides come from a short list, so that two maps often share one.
    FeatureMap map() {
        FeatureMap map{.region = 1, .element_bytes = between(1, 2), .bricks = between(0, 3) == 0};
        map.height = between(1, 5);
        map.width = between(1, 4);
        map.depth = between(1, map.bricks ? 34 : 3);
        map.width0 = between(1, 8);
        map.height0 = between(1, 8);
        map.height1 = between(1, 8);
        const int unit = map.bricks ? 16 : 1;
        for (int64_t& base : map.bases) {
            base = 8000 + unit * between(-40, 40);
        }
        constexpr std::array strides{-24, -6, 0, 1, 2, 3, 6, 6, 7, 12, 24, 24, 48};
        const auto stride = [&] { return unit * strides[between(0, strides.size() - 1)]; };
        map.stride_y = stride();
        map.stride_c = stride();
        map.stride_x = map.bricks ? 16 * map.element_bytes : stride();
        return map;
    }

    Box box(const FeatureMap& map) {
        const auto part = [&](int size) {
            const int begin = between(0, size - 1) * between(0, 1);
            return Range{begin, between(begin + 1, size)};
        };
        return {part(map.height), part(map.width), part(map.depth)};
    }

private:
    std::mt19937 engine_{1};
};

std::multiset<int64_t> bytes_of(const FeatureMap& map, Box box) {
    if (map.bricks) {
        box.c = {box.c.begin / 16 * 16, round_up(box.c.end, 16)};
    }
    std::multiset<int64_t> bytes;
    for (int y = box.y.begin; y < box.y.end; ++y) {
        for (int x = box.x.begin; x < box.x.end; ++x) {
            for (int64_t c = box.c.begin; c < box.c.end; ++c) {
                const int64_t within = map.bricks
                                           ? c / 16 * map.stride_c + c % 16 * map.element_bytes
                                           : c * map.element_bytes;
                for (int byte = 0; byte < map.element_bytes; ++byte) {
                    bytes.insert(map.address(y, x) + within + byte);
                }
            }
        }
    }
    return bytes;
}

TEST(Footprint, MeetsExactlyWhenAByteIsShared) {
    Dice dice;
    int meeting = 0, interleaved = 0;
    for (int round = 0; round < 10000; ++round) {
        const FeatureMap first = dice.map(), second = dice.map();
        const Box first_box = dice.box(first), second_box = dice.box(second);
        const auto a = bytes_of(first, first_box), b = bytes_of(second, second_box);
        const bool shared = std::ranges::any_of(a, [&](int64_t byte) { return b.contains(byte); });
        const Footprint left(first, first_box), right(second, second_box);
        ASSERT_EQ(left.begin(), *a.begin()) << round;
        ASSERT_EQ(left.end(), *a.rbegin() + 1) << round;
        ASSERT_EQ(left.meets(right), shared) << round;
        meeting += shared ? 1 : 0;
        interleaved += !shared && left.begin() < right.end() && right.begin() < left.end() ? 1 : 0;
    }
    EXPECT_GT(meeting, 500);
    EXPECT_GT(interleaved, 500);
}

TEST(Footprint, FoldsExactlyWhenTwoElementsShareAByte) {
    Dice dice;
    std::array<int, 2> seen{};
    for (int round = 0; round < 4000; ++round) {
        const FeatureMap map = dice.map();
        const auto bytes = bytes_of(map, whole(map));
        const bool folds = std::ranges::adjacent_find(bytes) != bytes.end();
        ASSERT_EQ(folds_over_itself(map), folds) << round;
        ++seen[folds ? 1 : 0];
    }
    EXPECT_GT(std::ranges::min(seen), 500);
}

} // namespace
} // namespace carina::ethos_u::decoded
