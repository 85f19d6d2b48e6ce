// The corners of the arithmetic, with results worked out by hand, and what the simulator refuses.
// tests/e2e/test_instruments.py compares it with hardware's vectors and with LiteRT.
#include "stream.hpp"

#include "ethos_u55_u65/simulator/simulator.hpp"

#include <carina/error.hpp>

#include <gtest/gtest.h>

#include <cstring>

namespace carina::ethos_u::test {
namespace {

using code::Elementwise, code::Pool, code::Rounding;
using Values = std::vector<int32_t>;

constexpr int64_t second_base = 1024, output_base = 2048;

Map row(int64_t base, int depth, int element_bytes) {
    return {base, 1, 1, depth, element_bytes};
}

/// What the last kernel stores, with the two inputs at 0 and at `second_base`.
template <class T>
Values results(const Stream& stream, const std::vector<T>& first,
               const std::vector<T>& second = {0}) {
    std::vector<uint8_t> arena(Stream::arena_bytes);
    std::memcpy(arena.data(), first.data(), first.size() * sizeof(T));
    std::memcpy(arena.data() + second_base, second.data(), second.size() * sizeof(T));
    decoded::Observations observations;
    decoded::simulate(stream.call(), arena, &observations);
    return observations.stored.back();
}

Stream wide(int depth) {
    Stream stream;
    return stream.maps(row(0, depth, 4), row(second_base, depth, 4), row(output_base, depth, 4));
}

Values scaled(Rounding rounding, int64_t multiplier, int shift, const std::vector<int8_t>& input) {
    const int depth = static_cast<int>(input.size());
    Stream stream;
    stream.maps(row(0, depth, 1), row(output_base, depth, 1)).put(L::OfmScale, multiplier, shift);
    stream.put(C::OfmPrecision, 0x101 | static_cast<int>(rounding) << 14);
    return results(stream.run(Pool::Average), input);
}

TEST(Simulator, RoundsInThreeWays) {
    // Quarters: 1.25, 1.5, -1.25, -1.5, -1.75.
    const std::vector<int8_t> input{5, 6, -5, -6, -7};
    EXPECT_EQ(scaled(Rounding::Natural, 1 << 30, 32, input), (Values{1, 2, -1, -1, -2}));
    EXPECT_EQ(scaled(Rounding::Truncate, 1 << 30, 32, input), (Values{1, 1, -1, -1, -1}));
    EXPECT_EQ(scaled(Rounding::Double, 1 << 30, 32, input), (Values{2, 2, -1, -2, -2}));
    EXPECT_EQ(scaled(Rounding::Double, 1 << 29, 31, input), (Values{1, 2, -1, -1, -2}));
}

TEST(Simulator, ThirtyTwoBitsSaturateAndIgnoreZeroPointClampAndMultiplier) {
    Stream stream = wide(3);
    stream.put(C::OfmZeroPoint, 9).put(C::ActivationMax, 5).put(L::OfmScale, 77, 1);
    EXPECT_EQ(results<int32_t>(stream.run(Elementwise::Mul), {6, 1 << 20, 1 << 20},
                               {7, 1 << 20, -(1 << 20)}),
              (Values{21, INT32_MAX, INT32_MIN}));
    EXPECT_EQ(results<int32_t>(wide(1).put(L::OfmScale, 1, 1).run(Elementwise::Add), {INT32_MAX},
                               {INT32_MAX}),
              Values{INT32_MAX});
}

TEST(Simulator, SwapsOperandsAfterTheirZeroPoints) {
    Stream stream;
    stream.maps(row(0, 2, 1), row(second_base, 2, 1), row(output_base, 2, 1));
    stream.put(C::IfmZeroPoint, 1).put(C::Ifm2ZeroPoint, -2).put(C::Ifm2Scalar, -10);
    stream.put(C::Ifm2Broadcast, 0xC0).put(L::OpaScale, 3).run(Elementwise::Sub);
    EXPECT_EQ(results<int8_t>(stream, {5, -3}), (Values{-28, -20}));
}

TEST(Simulator, PaddedAverageCountsOnlyRealTaps) {
    Stream stream;
    stream.maps({0, 1, 3, 1}, {output_base, 1, 3, 1}).put(C::KernelWidthM1, 2);
    stream.put(C::IfmPadLeft, 1).put(C::IfmPadRight, 1).run(Pool::Average);
    EXPECT_EQ(results<int8_t>(stream, {4, 1, -4}), (Values{3, 0, -2}));
}

TEST(Simulator, TablesDieOnlyWithSixteenBanks) {
    for (const std::string_view accelerator : {"ethos-u55-64", "ethos-u55-128"}) {
        Stream stream(accelerator);
        stream.load_table(5, std::vector<uint8_t>(256, 42)).copy({4096}, {8192});
        stream.maps(row(0, 4, 1), row(output_base, 4, 1)).put(C::Activation, 21).run(Pool::Max);
        EXPECT_EQ(results<int8_t>(stream, {1, 2, 3, 4}) == Values(4, 42),
                  accelerator == "ethos-u55-128");
    }
}

TEST(Simulator, WritesJunkIntoTheSpareChannelsOfABrick) {
    Stream stream;
    stream.copy(row(0, 3, 1), {output_base, 1, 1, 3, 1, true});
    stream.copy(row(output_base + 3, 13, 1), row(4096, 13, 1));
    EXPECT_NE(results<int8_t>(stream, {0}), Values(13, 0));
}

TEST(Simulator, DecodesAgainWhenStagedWeightsChange) {
    std::vector<int> doubling(256), negating(256);
    doubling[0] = 2;
    negating[0] = -1;
    Stream stream;
    for (const std::vector<int>& weights : {doubling, negating}) {
        stream.maps(row(0, 1, 1), row(output_base, 1, 1)).weights(weights, 1);
        stream.dma(0, std::ssize(stream.constants) - 16 - 304, 1, 8192, 304);
        stream.put(C::WeightRegion, region::arena).put(L::WeightBase, 8192).put(C::Conv);
        EXPECT_EQ(results<int8_t>(stream, {21}), Values{21 * weights[0]});
    }
}

TEST(Simulator, RefusesWhatIsNotKnown) {
    EXPECT_EQ(results<int32_t>(wide(1).run(Elementwise::Shl), {-1}, {31}), Values{INT32_MIN});
    EXPECT_THROW(results<int32_t>(wide(1).run(Elementwise::Shl), {1}, {31}), Error);
    EXPECT_THROW(results<int32_t>(wide(1).run(Elementwise::Shr), {1}, {-1}), Error);
    EXPECT_THROW(results<int32_t>(wide(1).put(L::OfmScale, 3).run(Elementwise::Add), {1}), Error);

    Stream sum;
    sum.maps(row(0, 2, 4), row(output_base, 1, 4)).run(Pool::ReduceSum);
    EXPECT_EQ(results<int32_t>(sum, {INT32_MAX - 1, 1}), Values{INT32_MAX});
    EXPECT_THROW(results<int32_t>(sum, {INT32_MAX, 1}), Error);

    Stream table;
    table.load_table(0, std::vector<uint8_t>(2048, 0x7F));
    table.maps(row(0, 1, 2), row(output_base, 1, 2)).put(C::Activation, 16).run(Pool::Average);
    EXPECT_EQ(results<int16_t>(table, {0}), Values{0x7F7F});
    EXPECT_THROW(results<int16_t>(table, {1}), Error);
}

TEST(Simulator, RefusesWhatWouldLeaveItsMemory) {
    EXPECT_THROW(results<int8_t>(Stream().copy({0}, {Stream::arena_bytes - 255}), {0}), Error);
    Call call = Stream().copy({0}, {4096}).call();
    std::vector<uint8_t> arena(Stream::arena_bytes - 1);
    EXPECT_THROW(decoded::simulate(call, arena), Error);
    call.arena_bytes.reset();
    EXPECT_THROW(decoded::simulate(call, arena), Error);
}

} // namespace
} // namespace carina::ethos_u::test
