// Payloads, traces, and weight and scale streams.
#include "stream.hpp"

#include "ethos_u/instruments/weight_decoder.hpp"
#include "ethos_u55_u65/decoder/disassembler.hpp"
#include "ethos_u55_u65/decoder/filter.hpp"
#include "ethos_u55_u65/decoder/trace.hpp"
#include "ethos_u55_u65/weights/weight_stream.hpp"

#include <carina/error.hpp>

#include <gmock/gmock.h>

namespace carina::ethos_u::test {
namespace {

using testing::HasSubstr;

template <class Action> std::string error_of(Action action) {
    try {
        action();
    } catch (const Error& error) {
        return error.what();
    }
    return "no error";
}

std::string refusal_of(std::vector<uint32_t> words, size_t index, uint32_t value) {
    words.resize(std::max(words.size(), index + 1));
    words[index] = value;
    return error_of([&] { decoded::unwrap(Stream::bytes_of(words).span()); });
}

const std::vector<uint32_t> cop1{0x31504F43, 0x00100001, 0x00001807, 0x10066001, 5,
                                 5,          5,          0x00010002, 0xFFFF0000};
const std::vector<uint32_t> cop2{0x32504F43, 1,          52, 0,          1,          44,
                                 36,         0x4D554556, 1,  20,         0x10006009, 0x10066001,
                                 1,          4096,       0,  0xFFFFFFFF, 0xFFFF0000};

TEST(Payload, NamesItsAccelerator) {
    const Bytes first = Stream::bytes_of(cop1), second = Stream::bytes_of(cop2);
    EXPECT_EQ(decoded::unwrap(first.span()).accelerator->name, "ethos-u55-128");
    EXPECT_EQ(decoded::unwrap(first.span()).stream.data(), first.data() + 32);
    EXPECT_EQ(decoded::unwrap(second.span()).accelerator->name, "ethos-u65-512");
    EXPECT_EQ(decoded::unwrap(second.span()).stream.data(), second.data() + 64);
    EXPECT_THAT(decoded::list_commands(decoded::unwrap(second.span())),
                HasSubstr("COP2, 4096 bytes of fast memory, 4 bytes of commands"));
}

TEST(Payload, IsRefusedAsTheDriverWould) {
    EXPECT_THAT(refusal_of(cop1, 0, 0), HasSubstr("not a driver payload"));
    EXPECT_THAT(refusal_of(cop1, 2, 0x20001807), HasSubstr("not a driver payload"));
    EXPECT_THAT(refusal_of(cop1, 2, 0x1817), HasSubstr("configuration word"));
    EXPECT_THAT(refusal_of(cop1, 3, 0x10166001), HasSubstr("version 1.1"));
    EXPECT_THAT(refusal_of(cop1, 4, 3), HasSubstr("action 3"));
    EXPECT_THAT(refusal_of(cop1, 6, 0x00020002), HasSubstr("starts at byte 28"));
    EXPECT_THAT(refusal_of(cop1, 9, 2), HasSubstr("two command streams"));
    EXPECT_THAT(refusal_of(cop2, 1, 2), HasSubstr("version"));
    EXPECT_THAT(refusal_of(cop2, 3, 1), HasSubstr("cut short"));
    for (const Bytes& whole : {Stream::bytes_of(cop1), Stream::bytes_of(cop2)}) {
        for (size_t size = 0; size < whole.size(); ++size) {
            EXPECT_NE(error_of([&] { decoded::unwrap(whole.span().first(size)); }), "no error");
        }
    }
}

Call strided_convolution() {
    Stream stream;
    stream.dma(0, 0, 1, 8192, 32).put(C::DmaWait);
    stream.maps({0, 9, 8, 3}, {4096, 4, 3, 24}).weights(std::vector<int>(8), 24).block(4, 2, 32);
    stream.put(C::KernelHeightM1, 4).put(C::KernelWidthM1, 1).put(C::KernelStride, 0x56);
    stream.put(C::IfmPadTop, 2).put(C::ActivationMin, 0).put(C::BlockDep, 2);
    return stream.put(C::Conv).load_table(0).call();
}

TEST(Trace, DescribesEachOperation) {
    const Call call = strided_convolution();
    const Trace trace = decoded::trace_of(decoded::unwrap(call.payload.span()));
    ASSERT_EQ(trace.size(), 4U);
    EXPECT_EQ(std::get<Transfer>(trace[0].what).size_bytes, 32);
    EXPECT_TRUE(std::get<Wait>(trace[1].what).for_transfers);
    EXPECT_EQ(std::get<Transfer>(trace[3].what).to, Memory::Internal);
    const Job expected{
        .kernel =
            {.height = 3, .width = 2, .stride_y = 2, .stride_x = 3, .dilation_y = 2, .pad_top = 2},
        .input = {.shape = {1, 9, 8, 3}, .stride_y = 24, .stride_x = 3},
        .output = {.shape = {1, 4, 3, 24}, .stride_y = 72, .stride_x = 24},
        .block = {4, 2, 32, 1},
        .weight_bytes = 16,
        .scale_bytes = 240,
        .clamps = true,
        .overlap_blocks = 2,
        .input_buffers_end = 10,
        .accumulators_start = 10};
    EXPECT_TRUE(std::get<Job>(trace[2].what) == expected);
    size_t bytes = 0;
    for (const Event& event : trace) {
        bytes += event.command_bytes;
    }
    EXPECT_EQ(bytes, call.payload.size() - 32);
}

TEST(Trace, RefusesMoreWorkThanCanBeTimed) {
    const auto refusal = [](int size, int window) {
        Stream stream;
        stream.maps({}, {4096, size, size, size}).put(C::KernelHeightM1, window - 1);
        const Call call = stream.put(C::KernelWidthM1, window - 1).run(code::Pool::Max).call();
        return error_of([&] { decoded::trace_of(decoded::unwrap(call.payload.span())); });
    };
    EXPECT_EQ(refusal(65536, 1), "no error");
    EXPECT_EQ(refusal(1, 256), "no error");
    EXPECT_THAT(refusal(1, 257), HasSubstr("spans 257x257"));
    EXPECT_THAT(refusal(65536, 2), HasSubstr("operations that can be timed"));
}

TEST(Disassembler, ListsOperationsOrCommands) {
    const Call call = strided_convolution();
    const decoded::Payload payload = decoded::unwrap(call.payload.span());
    const std::string operations = decoded::list_operations(payload);
    EXPECT_THAT(operations, HasSubstr("0x000024  DMA_WAIT 0\n"));
    EXPECT_THAT(operations, HasSubstr("CONV 3x2, stride 2x3, dilation 2x1, padding top 2"));
    EXPECT_THAT(operations, HasSubstr("IFM     9x8x3 int8 NHWC"));
    EXPECT_THAT(decoded::list_commands(payload), HasSubstr("DMA0_DST           0     0x00002000"));

    const Call broken = Stream().put(static_cast<Command>(0x3FF)).call();
    const decoded::Payload faulty = decoded::unwrap(broken.payload.span());
    EXPECT_THAT(decoded::list_commands(faulty), HasSubstr("(no command)"));
    EXPECT_THAT(error_of([&] { decoded::trace_of(faulty); }), HasSubstr("is not a command"));
}

std::string weight_error(const std::vector<uint8_t>& stream, size_t count) {
    return error_of([&] { decoded::decode_weights(stream, count); });
}

/// Up to the palette's entries.
Bits header(int zdiv, int count, int wdiv, int offset = 0, int palette = 0, int code_bits = 9) {
    Bits bits;
    bits.put(zdiv, 3).put(count - 1, 15).put(wdiv, 3).put(0, 1).put(1, 1);
    return bits.put(offset, 5).put(palette == 0 ? 0 : palette - 1, 5).put(code_bits - 2, 3);
}

TEST(WeightDecoder, ReadsGolombRiceCodes) {
    std::vector<uint8_t> stream{0x1E, 0x00, 0x44, 0x00, 0x92, 0x00, 0xE2};
    stream.resize(16, 0xFF);
    EXPECT_EQ(decoded::decode_weights(stream, 4), (std::vector<int16_t>{1, 0, 0, -2}));
    EXPECT_THAT(weight_error(stream, 5), HasSubstr("holds 4 weights; the operation takes 5"));
    EXPECT_THAT(weight_error(stream, 3), HasSubstr("more than the 3"));
}

TEST(WeightDecoder, ReadsPalettesAndZeroRuns) {
    // The palette is 7, -3. Indices 1, 0, 2 with one remainder bit; runs 1, 0, 2, 1 with none.
    Bits bits = header(0, 3, 1, 10, 2, 4).put(14, 4).put(7, 4);
    bits.put(0b100, 12).put(0b01011001, 12).put(0, 1).put(1, 1).put(0, 1).put(0, 1);
    EXPECT_EQ(decoded::decode_weights(bits.finish(), 7),
              (std::vector<int16_t>{0, -3, 7, 0, 0, 5, 0}));
}

TEST(WeightDecoder, RefusesMalformedStreams) {
    EXPECT_THAT(weight_error(header(4, 1, 7).finish(), 1), HasSubstr("illegal header"));
    EXPECT_THAT(weight_error(header(6, 1, 6).finish(), 1), HasSubstr("illegal header"));
    EXPECT_THAT(weight_error(header(6, 32768, 7).finish(), 1), HasSubstr("illegal header"));
    EXPECT_THAT(weight_error(Bits().put(6, 3).put(0, 20).finish(), 1), HasSubstr("palette"));
    EXPECT_THAT(weight_error(header(6, 99, 7).finish(), 99), HasSubstr("ends before"));
    EXPECT_THAT(weight_error(header(6, 1, 7, 1).put(511, 9).finish(), 1), HasSubstr("-255..255"));
    EXPECT_THAT(weight_error(header(6, 1, 0).put(2, 12).put(0, 1).finish(), 1),
                HasSubstr("more indices"));
    EXPECT_THAT(weight_error(header(6, 1, 7).put(0, 9).put(7, 3).put(0, 1).finish(), 1),
                HasSubstr("follows its end marker"));
    EXPECT_THAT(weight_error(header(6, 1, 7, 0, 3, 2).put(0, 6).put(3, 2).finish(), 1),
                HasSubstr("not in its palette"));
    Bits long_quotient = header(6, 1, 0).put(0xFFFFFF, 24).put(0xF, 12).put(0xF, 4);
    EXPECT_THAT(weight_error(long_quotient.finish(), 1), HasSubstr("quotient"));
}

TEST(ScaleStream, HoldsFortyBitsOfBiasAndNoMore) {
    constexpr int64_t limit = int64_t{1} << 39;
    const Accelerator& chip = accelerators().front();
    const auto pack = [&](ChannelScale one) { return scale_stream(chip, {&one, 1}, {0, 1}, 0); };
    for (const int64_t bias : {-limit, limit - 1}) {
        const std::vector<uint8_t> stream = pack({bias, {7, 63}});
        EXPECT_EQ(decoded::read_channel_records(chip, 1, {stream}).front().bias, bias);
    }
    EXPECT_THROW(pack({limit}), Error);
    EXPECT_THROW(pack({-limit - 1}), Error);
    EXPECT_THROW(pack({0, {1, 64}}), Error);
    EXPECT_THROW(pack({0, {1, -1}}), Error);
}

} // namespace
} // namespace carina::ethos_u::test
