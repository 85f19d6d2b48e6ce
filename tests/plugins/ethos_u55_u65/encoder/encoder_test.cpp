#include "ethos_u/encoder/command_writer.hpp"
#include "ethos_u/encoder/footprint.hpp"
#include "ethos_u/encoder/table_slots.hpp"
#include "ethos_u55_u65/registers.hpp"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace carina::ethos_u::encoder {
namespace {

/// By the hardware's address formula, an element at a time.
std::set<int64_t> bytes_of(const FeatureMap& map, const Box& box) {
    const bool bricks = map.layout == Layout::Bricks;
    const Range channels =
        bricks ? Range{box.channels.begin / 16 * 16, round_up(box.channels.end, 16)} : box.channels;
    std::set<int64_t> bytes;
    for (int y = box.rows.begin; y < box.rows.end; ++y) {
        for (int x = box.columns.begin; x < box.columns.end; ++x) {
            const bool low = y >= map.top_height;
            const bool right = x >= map.left_width;
            const int64_t pixel = map.bases[(low ? 2U : 0U) + (right ? 1U : 0U)] +
                                  (low ? y - map.top_height : y) * map.stride_y +
                                  (right ? x - map.left_width : x) * map.stride_x;
            for (int c = channels.begin; c < channels.end; ++c) {
                bytes.insert(pixel + (bricks ? c / 16 * map.stride_brick + c % 16 : c));
            }
        }
    }
    return bytes;
}

TEST(Footprint, MeetsExactlyWhenAByteIsShared) {
    std::minstd_rand random(3);
    const auto below = [&](int limit) {
        return static_cast<int>(random() % static_cast<unsigned>(limit));
    };
    const auto any_range = [&](int size) {
        const int begin = below(size);
        return Range{begin, begin + 1 + below(size - begin)};
    };
    const auto any_part = [&] {
        FeatureMap map{.height = 5,
                       .width = 4,
                       .depth = 20,
                       .top_height = 1 + below(5),
                       .left_width = 1 + below(4)};
        map.bases = {below(400), below(400), below(400), below(400)};
        map.layout = below(3) == 0 ? Layout::Bricks : Layout::Dense;
        map.stride_x = map.layout == Layout::Bricks ? 16 : below(90) - 30;
        map.stride_y = below(260) - 60;
        map.stride_brick = 64;
        return std::pair(map, Box{any_range(5), any_range(4), any_range(20)});
    };
    std::array<int, 2> outcomes{};
    for (int trial = 0; trial < 3000; ++trial) {
        const auto [a, in_a] = any_part();
        const auto [b, in_b] = any_part();
        const std::set<int64_t> first = bytes_of(a, in_a);
        bool shared = false;
        for (const int64_t byte : bytes_of(b, in_b)) {
            shared = shared || first.contains(byte);
        }
        ASSERT_EQ(Footprint(a, in_a).meets(Footprint(b, in_b)), shared) << trial;
        ++outcomes[shared ? 1 : 0];
    }
    EXPECT_GT(std::min(outcomes[0], outcomes[1]), 200);
}

TEST(CommandWriter, RefusesAValueThatItsRegisterCannotHold) {
    CommandWriter<Command, LongCommand> out(32);
    out.set(Command::IfmDepthM1, 65535);
    out.set(Command::IfmDepthM1, 65535);
    EXPECT_EQ(out.finish().front(), std::vector<uint32_t>{0xFFFF0104});
    EXPECT_THROW(out.set(Command::IfmDepthM1, 65536), Error);
}

TEST(TableSlots, EvictTheTableThatIsNeededLast) {
    TableSlots slots;
    for (int table = 0; table < 8; ++table) {
        EXPECT_EQ(slots.place(ConstantId{table}, 256), table);
        slots.use(ConstantId{table}, table, table == 5 ? 100 : 10 + table);
    }
    EXPECT_EQ(slots.place(ConstantId{8}, 256), 5);
    EXPECT_FALSE(slots.find(ConstantId{5}));
    slots.use(ConstantId{8}, 8, 50);
    EXPECT_EQ(slots.place(ConstantId{9}, 1024), 4);
    slots.use(ConstantId{9}, 9, 200);
    EXPECT_EQ(slots.place(ConstantId{10}, 256), 4);
    EXPECT_FALSE(slots.find(ConstantId{9}));
    EXPECT_EQ(slots.find(ConstantId{3}), 3);
}

} // namespace
} // namespace carina::ethos_u::encoder
