// Each case is a legal stream and one mutation of it, which must break exactly one rule.
#include "stream.hpp"

#include "ethos_u/instruments/findings.hpp"
#include "ethos_u55_u65/checker/checker.hpp"

#include <gtest/gtest.h>

#include <functional>
#include <set>

namespace carina::ethos_u::test {
namespace {

using code::Elementwise, code::Pool;

struct Case {
    std::string rule, what;
    std::function<void(Stream&, bool broken)> write;
    std::string_view accelerator = "ethos-u55-128";
};

constexpr Map a{0}, b{4096}, c{8192}, d{12288};
constexpr Map a32{.base = 0, .element_bytes = 4}, b32{.base = 4096, .element_bytes = 4};
const std::vector<int> weights_16x16(512);

/// A 1x1 copy from `a` to `b`, broken by one more write of a register.
template <class Register>
Case copy_with(std::string rule, std::string what, Register to, int value) {
    return {std::move(rule), std::move(what), [=](Stream& s, bool broken) {
                s.maps(a, b);
                (broken ? s.put(to, value) : s).run(Pool::Average);
            }};
}

template <class Register>
Case conv_with(std::string rule, std::string what, Register to, int value) {
    return {std::move(rule), std::move(what), [=](Stream& s, bool broken) {
                s.maps(a, b).weights(weights_16x16, 16);
                (broken ? s.put(to, value) : s).put(C::Conv);
            }};
}

template <class Register>
Case add_with(std::string rule, std::string what, Register to, int value) {
    return {std::move(rule), std::move(what), [=](Stream& s, bool broken) {
                s.maps(a32, b32, {.base = 8192, .element_bytes = 4});
                (broken ? s.put(to, value) : s).run(Elementwise::Add);
            }};
}

Stream& wait_unless(bool broken, Stream& stream, Command wait, int remaining = 0) {
    return broken ? stream : stream.put(wait, remaining);
}

Stream& look_up(Stream& stream, int slot, const Map& from = a, const Map& to = b) {
    return stream.maps(from, to).put(C::Activation, 16 + slot).run(Pool::Average);
}

// clang-format off
const std::vector<Case> command_cases{
    copy_with("bad-command", "no such opcode", static_cast<Command>(0x106), 0),
    copy_with("bad-command", "PARALLEL_MODE on a U55", C::ParallelMode, 0),
    copy_with("bad-command", "a 64-bit input", C::IfmPrecision, 0xD),
    copy_with("bad-command", "activation 1", C::Activation, 1),
    copy_with("bad-command", "a fourth kind of pool", C::Pool, 3),
    {"bad-command", "a 2-D DMA", [](Stream& s, bool broken) { s.dma(0, 0, broken ? 0x201 : 1, 0, 16); }, "ethos-u65-256"},
    copy_with("reserved-bits", "BLOCKDEP 4", C::BlockDep, 4),
    {"reserved-bits", "a 33-bit address on a U55", [](Stream& s, bool broken) { s.put(L::IfmBase0, 0, broken ? 1 : 0); }},
    {"unset-register", "no weights", [](Stream& s, bool broken) {
        s.maps(a, b).weights(weights_16x16, 16);
        std::erase(s.words, broken ? command_word(C::WeightRegion) : 0xDEAD);
        s.put(C::Conv); }},
    {"unset-register", "no PARALLEL_MODE on a U65", [](Stream& s, bool broken) {
        s.words.resize(broken ? 0 : 1);
        s.copy(a, b); }, "ethos-u65-256"},
    {"unset-register", "a DMA before PARALLEL_MODE", [](Stream& s, bool broken) {
        s.words.resize(broken ? 0 : 1);
        s.load_table(0).put(C::ParallelMode, 0); }, "ethos-u65-256"},
    {"stop", "no STOP", [](Stream& s, bool broken) { s.copy(a, b).stops = !broken; }},
    copy_with("stop", "commands after STOP", C::Stop, 0xFFFF),
    copy_with("stop", "IRQ", C::Irq, 1),
};

const std::vector<Case> field_cases{
    copy_with("field-range", "unequal depths", C::IfmDepthM1, 7),
    copy_with("field-range", "a clamp outside int8", C::ActivationMax, 128),
    copy_with("field-range", "a dilated pool", C::KernelStride, 8),
    copy_with("field-range", "a clip range without a table", C::Activation, 0x3000),
    copy_with("field-range", "DMA_WAIT 1 on a U55", C::DmaWait, 1),
    conv_with("field-range", "only padding", C::IfmPadTop, 4),
    {"field-range", "one core of two", [](Stream& s, bool broken) { s.put(C::ParallelMode, broken ? 0 : 1).copy(a, b); }, "ethos-u65-512"},
    {"field-range", "a large padded average", [](Stream& s, bool broken) {
        s.maps({0, 16}, b).put(C::KernelHeightM1, broken ? 8 : 7).put(C::IfmPadTop, 1).run(Pool::Average); }},
    copy_with("types", "40-bit accumulators in a pool", C::AccFormat, 1),
    add_with("types", "unlike operands", C::Ifm2Precision, 1),
    {"types", "a 32-bit MAX", [](Stream& s, bool broken) { s.maps(broken ? a32 : a, broken ? b32 : b).run(Pool::Max); }},
    add_with("zero-point", "on a 32-bit input", C::Ifm2ZeroPoint, 1),
    copy_with("unknown-behaviour", "stride 4", C::KernelStride, 0x41),
    copy_with("unknown-behaviour", "the float accumulator", C::AccFormat, 2),
    copy_with("unknown-behaviour", "tanh to 8 bits", C::Activation, 3),
    copy_with("unknown-behaviour", "an average without a scale", C::OfmPrecision, 1),
    copy_with("unknown-behaviour", "an input stride of 0", L::IfmStrideY, 0),
    conv_with("unknown-behaviour", "CONV with the global scale", C::OfmPrecision, 0x101),
    add_with("unknown-behaviour", "a 32-bit multiplier", L::OfmScale, 3),
    {"unknown-behaviour", "a 32-bit scalar", [](Stream& s, bool broken) {
        s.maps(a32, a32, b32).put(C::Ifm2Scalar, 1).put(C::Ifm2Broadcast, broken ? 0x80 : 0).run(Elementwise::Add); }},
    {"unknown-behaviour", "a scaled MAX", [](Stream& s, bool broken) { s.maps(a, b).put(L::OfmScale, 4, broken ? 1 : 2).run(Pool::Max); }},
    {"unknown-behaviour", "a clamp with a table", [](Stream& s, bool broken) {
        s.load_table(0).put(C::DmaWait).maps(a, b).put(C::Activation, 16).put(C::ActivationMin, broken ? 0 : -128).run(Pool::Average); }},
    {"tall-kernel", "65 rows", [](Stream& s, bool broken) {
        s.maps({0, 80, 1, 8}, {4096, 1, 1, 8}).weights(std::vector<int>(broken ? 544 : 512), 8);
        s.put(C::KernelHeightM1, broken ? 64 : 63).put(C::Depthwise); }},
    {"reduce-sum-layout", "bricks on two cores", [](Stream& s, bool broken) {
        s.maps({.bricks = broken}, {4096, 4, 4, 1}).run(Pool::ReduceSum); }, "ethos-u65-512"},
};

const std::vector<Case> address_cases{
    add_with("alignment", "an odd 32-bit base", L::Ifm2Base0, 4098),
    conv_with("alignment", "a weight base", L::WeightBase, 1032),
    {"alignment", "a base of bricks", [](Stream& s, bool broken) { s.copy(a, {.base = broken ? 4104 : 4112, .bricks = true}); }},
    {"alignment", "a U55's DMA", [](Stream& s, bool broken) { s.dma(0, 0, 1, 0, broken ? 24 : 32); }},
    {"alignment", "a U65's DMA to SHRAM", [](Stream& s, bool broken) { s.dma(0, 1, broken ? 0x103 : 1, 47105, 7); }, "ethos-u65-256"},
    {"outside-region", "the last byte", [](Stream& s, bool broken) { s.copy(a, {Stream::arena_bytes - (broken ? 255 : 256)}); }},
    {"outside-region", "the spare channels of a brick", [](Stream& s, bool broken) {
        s.copy({0, 1, 1, 4}, {Stream::arena_bytes - (broken ? 16 : 32), 1, 1, 4, 2, true}); }},
    {"outside-region", "a reversed OFM", [](Stream& s, bool broken) { s.copy(b, {.base = broken ? 191 : 192, .stride_y = -64}); }},
    copy_with("outside-region", "no cache", C::OfmRegion, 2),
    conv_with("outside-region", "weights past the constants", L::WeightBase, 4096),
    {"outside-region", "a table below its banks", [](Stream& s, bool broken) { s.load_table(broken ? -1 : 0); }},
    {"writes-constants", "an OFM", [](Stream& s, bool broken) { s.maps(b, a).put(C::OfmRegion, broken ? 0 : 1).run(Pool::Max); }},
    {"writes-constants", "a DMA", [](Stream& s, bool broken) { s.dma(1, 0, broken ? 0 : 1, 16, 16); }},
    {"overlap", "an OFM one row ahead of its IFM", [](Stream& s, bool broken) { s.copy(a, {broken ? 64 : 0}); }},
    {"overlap", "a second depth block reads the first's OFM", [](Stream& s, bool broken) {
        s.maps({0, 4, 4, 32}, {broken ? 0 : 512, 4, 4, 32}).weights(std::vector<int>(1024), 32).put(C::Conv); }},
    {"overlap", "an OFM on a broadcast input", [](Stream& s, bool broken) { s.maps(a, {4096, broken ? 1 : 4}, b).run(Elementwise::Mul); }},
    copy_with("overlap", "an OFM on itself", L::OfmStrideX, 15),
    {"overlap", "a DMA on itself", [](Stream& s, bool broken) { s.dma(1, 0, 1, broken ? 16 : 32, 32); }},
    {"partial-overlap", "an OFM behind its IFM", [](Stream& s, bool broken) { s.copy(b, {4096 - (broken ? 128 : 256)}); }},
    conv_with("stream-length", "too few scales", L::ScaleLength, 144),
    {"stream-length", "no weights for the second core", [](Stream& s, bool broken) {
        s.maps(a, {4096, 4, 4, broken ? 2 : 1}).weights(std::vector<int>(256), 1);
        s.put(L::Weight1Length, 0).put(L::Scale1Length, 0).put(C::Conv); }, "ethos-u65-512"},
    conv_with("weight-stream", "another traversal", C::KernelStride, 4),
    {"weight-stream", "a weight in the padding", [](Stream& s, bool broken) {
        std::vector<int> weights = weights_16x16;
        weights[broken ? 128 : 127] = 1;
        s.maps(a, b).weights(weights, 16).put(C::Conv); }},
    {"weight-stream", "a copy that was overwritten", [](Stream& s, bool broken) {
        s.maps(a, b).weights(weights_16x16, 16).dma(0, 1024, 1, 8192, 592).put(C::DmaWait);
        s.copy(a, broken ? c : d).put(C::KernelWait).maps(a, b).put(C::OfmPrecision, 1);
        s.put(C::WeightRegion, 1).put(L::WeightBase, 8192).put(C::Conv); }},
    {"weight-stream", "a copy in two parts, and a copy of that", [](Stream& s, bool broken) {
        s.maps(a, b).weights(weights_16x16, 16).dma(0, 1024, 1, 8192, 320).dma(0, 1344, 1, 8512, broken ? 256 : 272);
        s.dma(1, 8176, 1, 12272, 1024).put(C::DmaWait).put(C::WeightRegion, 1).put(L::WeightBase, 12288).put(C::Conv); }},
    {"weight-stream", "a copy between the rows of an OFM", [](Stream& s, bool broken) {
        s.maps(a, b).weights(weights_16x16, 16).dma(0, 1024, 1, 9280, 592).put(C::DmaWait);
        s.copy(a, {.base = broken ? 8193 : 8192, .stride_y = 1024}).put(C::KernelWait).maps(a, b).put(C::OfmPrecision, 1);
        s.put(C::WeightRegion, 1).put(L::WeightBase, 9280).put(C::Conv); }},
};

const std::vector<Case> block_cases{
    copy_with("block", "half a micro-block", C::OfmBlockWidthM1, 2),
    copy_with("block", "half a brick", C::OfmBlockDepthM1, 7),
    {"shram-layout", "the input block", [](Stream& s, bool broken) {
        s.maps({.depth = 32}, b).weights(weights_16x16, 16).block(8, 16, 16).put(C::AbStart, 6).put(C::IfmIbEnd, 6);
        s.block(broken ? 8 : 4, 16, 16).put(C::Conv); }},
    {"shram-layout", "the accumulators", [](Stream& s, bool broken) {
        s.maps(a, b).put(C::AbStart, 14).block(8, broken ? 10 : 8, 16).run(Pool::Max); }},
    {"shram-layout", "the one-row case on a taller stripe", [](Stream& s, bool broken) {
        s.maps(a, {4096, broken ? 2 : 1}).put(C::AbStart, 30).block(2, 64, 32).run(Pool::Max); }, "ethos-u55-256"},
    {"shram-layout", "accumulators on the table", [](Stream& s, bool broken) {
        s.load_table(0).put(C::DmaWait).maps(a, b).put(C::AbStart, 12).put(C::Activation, broken ? 16 : 0).run(Pool::Max); }, "ethos-u55-32"},
    copy_with("shram-layout", "an odd bank", C::IfmIbEnd, 9),
    add_with("shram-layout", "IFM2 on IFM", C::Ifm2IbStart, 8),
    {"second-input-buffer", "no room for one element", [](Stream& s, bool broken) {
        s.maps(a, {4096, 1, 1, 1}, c).put(C::Ifm2IbStart, broken ? 22 : 18).run(Elementwise::Add); }},
    {"second-input-buffer", "a unary operation", [](Stream& s, bool broken) {
        s.maps(a, a, b).put(C::IfmIbEnd, broken ? 8 : 10).run(Elementwise::Abs); }},
};

const std::vector<Case> wait_cases{
    {"missing-dma-wait", "an input", [](Stream& s, bool broken) { wait_unless(broken, s.dma(0, 0, 1, 240, 16), C::DmaWait).copy(a, b); }},
    {"missing-dma-wait", "a second input", [](Stream& s, bool broken) {
        wait_unless(broken, s.dma(0, 0, 1, 4096, 16), C::DmaWait).maps(a, b, c).run(Elementwise::Mul); }},
    {"missing-dma-wait", "its source", [](Stream& s, bool broken) { wait_unless(broken, s.dma(1, 4096, 1, 8192, 16), C::DmaWait).copy(a, b); }},
    {"missing-dma-wait", "weights", [](Stream& s, bool broken) {
        s.maps(a, b).weights(weights_16x16, 16).dma(0, 1024, 1, 8192, 592).put(C::WeightRegion, 1).put(L::WeightBase, 8192);
        wait_unless(broken, s, C::DmaWait).put(C::Conv); }},
    {"missing-dma-wait", "a table", [](Stream& s, bool broken) { look_up(s.load_table(0).load_table(1), broken ? 1 : 0); }},
    {"missing-dma-wait", "the older of a U65's two", [](Stream& s, bool broken) {
        wait_unless(broken, s.dma(0, 0, 1, 0, 16).dma(0, 0, 1, 8192, 16), C::DmaWait, 1).copy(a, b); }, "ethos-u65-256"},
    {"missing-dma-wait", "between a U65's two", [](Stream& s, bool broken) {
        wait_unless(broken, s.dma(0, 0, 1, 0, 16), C::DmaWait).dma(1, 0, 1, 16, 16); }, "ethos-u65-512"},
    {"missing-dma-wait", "a table under a kernel without one", [](Stream& s, bool broken) {
        wait_unless(broken, s.load_table(0), C::DmaWait).copy(a, b); }, "ethos-u55-64"},
    {"missing-kernel-wait", "the kernel before last", [](Stream& s, bool broken) {
        wait_unless(broken, s.copy(a, b).copy(c, d), C::KernelWait, 1).dma(0, 0, 1, 0, 16); }},
    {"missing-kernel-wait", "three kernels ago is over", [](Stream& s, bool broken) {
        s.copy(a, b).copy(c, d).copy(broken ? a : c, d).dma(0, 0, 1, 0, 16); }},
    {"missing-kernel-wait", "too weak a wait", [](Stream& s, bool broken) {
        s.copy(a, b).put(C::KernelWait, broken ? 1 : 0).dma(1, 4096, 1, 8192, 16); }},
    {"missing-kernel-wait", "between the rows of a strided OFM", [](Stream& s, bool broken) {
        s.copy(b, {.stride_y = 128}).dma(0, 0, 1, 192, broken ? 80 : 64); }},
    {"missing-kernel-wait", "a table in use", [](Stream& s, bool broken) {
        look_up(s.load_table(2).put(C::DmaWait), 2).load_table(broken ? 2 : 3); }},
    {"missing-kernel-wait", "a table after a kernel without one", [](Stream& s, bool broken) {
        wait_unless(broken, s.copy(a, b), C::KernelWait).load_table(0); }, "ethos-u55-32"},
    {"stale-table", "another slot", [](Stream& s, bool broken) { look_up(s.load_table(0).put(C::DmaWait), broken ? 1 : 0); }},
    {"stale-table", "half a slot", [](Stream& s, bool broken) {
        look_up(s.load_table(0, std::vector<uint8_t>(broken ? 128 : 256)).put(C::DmaWait), 0); }},
    {"stale-table", "after a kernel without a table", [](Stream& s, bool broken) {
        s.load_table(0).put(C::DmaWait);
        look_up(broken ? s.copy(c, d) : s, 0); }, "ethos-u55-64"},
    {"stale-table", "part of a wide table", [](Stream& s, bool broken) {
        s.load_table(0, std::vector<uint8_t>(1024)).load_table(broken ? 3 : 4).put(C::DmaWait);
        s.maps(a, b32).put(C::Activation, 0x3010).run(Pool::Average); }},
    {"stale-table", "under a wide table", [](Stream& s, bool broken) {
        s.load_table(3).load_table(4).load_table(0, std::vector<uint8_t>(1024)).put(C::DmaWait);
        look_up(s.maps(a, b32).put(C::Activation, 0x3010).run(Pool::Average), broken ? 3 : 4); }},
};

/// The writer makes `b` in four blocks of 2x2 pixels.
Case dependency(std::string what, int safe, const Map& written, void (*read)(Stream&)) {
    return {"block-dependency", std::move(what), [=](Stream& s, bool broken) {
        read(s.copy(a, written));
        const uint32_t operation = s.words.back();
        s.words.pop_back();
        s.put(C::BlockDep, safe + (broken ? 1 : 0)).words.push_back(operation); }};
}

const std::vector<Case> dependency_cases{
    dependency("the whole map in one block", 0, b, [](Stream& s) { s.maps(b, c).block(4, 4, 16).run(Pool::Max); }),
    dependency("the top rows first", 1, b, [](Stream& s) { s.maps(b, c).block(2, 4, 16).run(Pool::Max); }),
    dependency("a halo of one row", 1, b, [](Stream& s) { s.maps(b, {8192, 3}).put(C::KernelHeightM1, 1).run(Pool::Max); }),
    dependency("the second operand", 1, b, [](Stream& s) { s.maps(d, b, c).block(2, 4, 16).run(Elementwise::Mul); }),
    dependency("a reversed writer", 0, {.base = 4096 + 240, .stride_y = -64, .stride_x = -16}, [](Stream& s) { s.copy(b, c); }),
    dependency("a transposing writer", 2, {.base = 4096, .stride_y = 16, .stride_x = 64}, [](Stream& s) { s.copy(b, c); }),
    {"block-dependency", "slices of a CONV count as jobs", [](Stream& s, bool broken) {
        s.maps({0, 2, 2, 64}, {4096, 2, 2, 64}).block(2, 2, 32).run(Pool::Max);
        s.maps({4096, 2, 2, 64}, {8192, 2, 2}).weights(std::vector<int>(1024), 16).put(C::BlockDep, broken ? 2 : 1).put(C::Conv); }},
    {"block-dependency", "the next row of a tight ring", [](Stream& s, bool broken) {
        s.copy({0, 1}, {4096 + (broken ? 0 : 64), 1}).maps({4096 + 128, 1}, {8192, 2}).put(L::IfmBase2, 4096);
        s.put(C::BlockDep, 3).run(Pool::Max); }},
    {"block-dependency", "a neighbouring slice of channels", [](Stream& s, bool broken) {
        s.copy(a, {4096, 4, 4, 16, 1, false, 128, 32}).maps({broken ? 4111 : 4112, 4, 4, 16, 1, false, 128, 32}, c);
        s.block(4, 4, 16).put(C::BlockDep, 3).run(Pool::Max); }},
    {"block-dependency", "a table under the next kernel", [](Stream& s, bool broken) {
        look_up(s.load_table(0).put(C::DmaWait), 0).maps(c, d).put(C::BlockDep, broken ? 1 : 0).run(Pool::Max); }, "ethos-u55-32"},
    {"window-dependency", "a window of 100 columns", [](Stream& s, bool broken) {
        s.copy({0, 1, 100}, {4096, 1, 100}).maps({4096, 1, 100}, {8192, 1, 1}).put(C::KernelWidthM1, 99);
        s.put(C::BlockDep, broken ? 3 : 0).run(Pool::Max); }},
};
// clang-format on

const std::vector groups{&command_cases, &field_cases, &address_cases,
                         &block_cases,   &wait_cases,  &dependency_cases};

std::set<std::string> rules_broken_by(const Stream& stream, std::string& messages) {
    std::set<std::string> rules;
    for (const Finding& finding : decoded::check_call(stream.call(), true)) {
        rules.insert(finding.rule);
        messages += "\n" + finding.message;
    }
    return rules;
}

TEST(Checker, PassesEachLegalStreamAndCatchesItsMutation) {
    for (const auto* group : groups) {
        for (const Case& each : *group) {
            for (const bool broken : {false, true}) {
                Stream stream(each.accelerator);
                each.write(stream, broken);
                std::string messages;
                EXPECT_EQ(rules_broken_by(stream, messages),
                          broken ? std::set{each.rule} : std::set<std::string>{})
                    << each.what << messages;
            }
        }
    }
}

TEST(Checker, HasACaseForEveryRule) {
    std::set<std::string> tested;
    for (const auto* group : groups) {
        for (const Case& each : *group) {
            tested.insert(each.rule);
        }
    }
    constexpr size_t rules_of_the_u85_alone = 4;
    EXPECT_EQ(tested.size() + rules_of_the_u85_alone, decoded::rule_count);
}

TEST(Checker, WaitsForWeightsThatAKernelWrote) {
    Stream stream;
    stream.copy(a, c).maps(a, b).weights(weights_16x16, 16).put(C::WeightRegion, region::arena);
    stream.put(L::WeightBase, c.base);
    Stream waiting = stream;
    const auto findings = decoded::check_call(stream.put(C::Conv).call(), false);
    ASSERT_EQ(findings.size(), 1U);
    EXPECT_EQ(findings[0].rule, "missing-kernel-wait");
    EXPECT_EQ(findings[0].offset, 4 * std::ssize(stream.words) - 4);
    EXPECT_FALSE(findings[0].doubtful);
    EXPECT_TRUE(decoded::check_call(waiting.put(C::KernelWait).put(C::Conv).call(), false).empty());
}

TEST(Checker, FollowsWeightsToTheEndOfAHugeArena) {
    Stream stream("ethos-u65-256");
    stream.maps(a, b).weights(weights_16x16, 16).put(C::WeightRegion, region::arena);
    stream.dma(0, 1024, 1, 8192, 592).put(L::DmaDestination, 0, 0xFF).put(C::DmaStart);
    Call call = stream.put(C::DmaWait).put(L::WeightBase, 0, 0xFF).put(C::Conv).call();
    call.arena_bytes = int64_t{1} << 40;
    EXPECT_TRUE(decoded::check_call(call, true).empty());
}

TEST(Checker, KeepsAFewFindingsOfAFaultThatRepeats) {
    Stream stream;
    stream.maps(a, b).put(C::IfmIbEnd, 2);
    for (int stripe = 0; stripe < 500; ++stripe) {
        stream.run(Pool::Max);
    }
    stream.stops = false;
    const auto findings = decoded::check_call(stream.call(), false);
    ASSERT_EQ(std::ssize(findings), decoded::Findings::limit_per_rule + 1);
    EXPECT_EQ(findings.back().rule, "stop");
}

} // namespace
} // namespace carina::ethos_u::test
