// Writes small command streams by hand. `maps` sets every register to something legal, so that a
// test states only what it is about.
#pragma once

#include "ethos_u55_u65/accelerator.hpp"
#include "ethos_u55_u65/registers.hpp"

#include <carina/binary.hpp>

namespace carina::ethos_u::test {

using C = Command;
using L = LongCommand;

/// A signed feature map of one tile in the arena. A stride of 0 stands for the dense one.
struct Map {
    int64_t base = 0;
    int height = 4, width = 4, depth = 16;
    int element_bytes = 1;
    bool bricks = false;
    int64_t stride_y = 0, stride_x = 0;
};

/// Fields of a weight stream, first bit first.
class Bits {
public:
    Bits& put(uint32_t value, int count) {
        for (int bit = 0; bit < count; ++bit, ++size_) {
            bytes_.resize(size_ / 8 + 1);
            bytes_.back() |= (value >> bit & 1) << size_ % 8;
        }
        return *this;
    }

    /// Adds the end marker and the padding.
    std::vector<uint8_t> finish() {
        for (put(7, 3); size_ % 128 != 0;) {
            put(1, 1);
        }
        return bytes_;
    }

private:
    std::vector<uint8_t> bytes_;
    size_t size_ = 0;
};

/// One uncompressed slice of 9-bit codes.
inline std::vector<uint8_t> plain_weights(const std::vector<int>& weights) {
    Bits bits;
    bits.put(6, 3).put(weights.size() - 1, 15).put(7, 3).put(0, 1).put(1, 1).put(0, 10).put(7, 3);
    for (const int weight : weights) {
        bits.put(weight < 0 ? 1 - 2 * weight : 2 * weight, 9);
    }
    return bits.finish();
}

class Stream {
public:
    static constexpr int64_t arena_bytes = 65536;

    explicit Stream(std::string_view name = "ethos-u55-128")
        : chip(accelerator_of({.name = std::string(name)})) {
        if (chip.has_parallel_mode) {
            put(C::ParallelMode, chip.cores - 1);
        }
    }

    Stream& put(Command command, int parameter = 0) {
        words.push_back(command_word(command, parameter));
        return *this;
    }
    Stream& put(LongCommand command, int64_t payload, int parameter = 0) {
        words.insert(words.end(),
                     {command_word(command, parameter), static_cast<uint32_t>(payload)});
        return *this;
    }
    Stream& run(code::Pool mode) { return put(C::Pool, static_cast<int>(mode)); }
    Stream& run(code::Elementwise mode) { return put(C::Elementwise, static_cast<int>(mode)); }

    /// A 1x1 window in blocks of 2x2x16, with a global scale of 1 and no activation.
    Stream& maps(const Map& ifm, const Map& ofm) {
        place(ifm, C::IfmZeroPoint, L::IfmBase0).place(ofm, C::OfmZeroPoint, L::OfmBase0);
        put(C::IfmPrecision, input_precision(ifm)).put(C::IfmDepthM1, ifm.depth - 1);
        put(C::OfmPrecision, 0x101 | ofm.element_bytes / 2 << 1 | (ofm.bricks ? 0x40 : 0));
        put(C::OfmHeightM1, ofm.height - 1).put(C::OfmWidthM1, ofm.width - 1);
        put(C::OfmDepthM1, ofm.depth - 1).block(2, 2, 16);
        for (const Command zero : {C::IfmPadTop, C::IfmPadLeft, C::IfmPadBottom, C::IfmPadRight,
                                   C::IfmUpscale, C::KernelHeightM1, C::KernelWidthM1,
                                   C::KernelStride, C::AccFormat, C::Activation, C::BlockDep}) {
            put(zero, 0);
        }
        const int limit = ofm.element_bytes == 1 ? 128 : 32768;
        put(C::ActivationMin, -limit).put(C::ActivationMax, limit - 1);
        put(L::OfmScale, 1).put(L::OpaScale, 1).put(L::OpbScale, 1);
        put(C::IfmIbEnd, 2 + chip.input_32_granule);
        return put(C::AbStart, chip.table_bank() - chip.accumulator_40_granule);
    }

    /// The same for ELEMENTWISE. Axes on which `ifm2` has size 1 are broadcast.
    Stream& maps(const Map& ifm, const Map& ifm2, const Map& ofm) {
        maps(ifm, ofm).place(ifm2, C::Ifm2ZeroPoint, L::Ifm2Base0);
        put(C::Ifm2Precision, input_precision(ifm2)).put(C::Ifm2IbStart, 2 + chip.input_32_granule);
        put(C::Ifm2Broadcast,
            (ifm2.height == 1 ? 1 : 0) | (ifm2.width == 1 ? 2 : 0) | (ifm2.depth == 1 ? 4 : 0));
        return put(C::IfmIbEnd, chip.table_bank()).put(C::AbStart, chip.table_bank());
    }

    Stream& block(int height, int width, int depth) {
        put(C::OfmBlockHeightM1, height - 1).put(C::OfmBlockWidthM1, width - 1);
        return put(C::OfmBlockDepthM1, depth - 1);
    }

    Stream& copy(const Map& from, const Map& to) { return maps(from, to).run(code::Pool::Average); }

    /// Core 0's streams, for a dense 8-bit OFM. Each channel has bias 0 and scale 1.
    Stream& weights(const std::vector<int>& values, int channels) {
        std::vector<uint8_t> scales(round_up(10 * channels, 16));
        for (int channel = 0; channel < channels; ++channel) {
            scales[10 * channel + 5] = 1;
        }
        const std::vector<uint8_t> packed = plain_weights(values);
        put(C::OfmPrecision, 1).put(C::WeightRegion, 0).put(C::ScaleRegion, 0);
        put(L::WeightBase, constant(packed)).put(L::WeightLength, std::ssize(packed));
        return put(L::ScaleBase, constant(scales)).put(L::ScaleLength, std::ssize(scales));
    }

    Stream& dma(int from_region, int64_t from, int to_region, int64_t to, int64_t length) {
        put(C::DmaSourceRegion, from_region).put(C::DmaDestinationRegion, to_region);
        put(L::DmaSource, from).put(L::DmaDestination, to).put(L::DmaLength, length);
        return put(C::DmaStart);
    }

    Stream& load_table(int slot, const std::vector<uint8_t>& table = std::vector<uint8_t>(256)) {
        return dma(0, constant(table), code::table_region, chip.table_bank() * 1024 + slot * 256,
                   std::ssize(table));
    }

    /// Adds bytes to region 0, and returns their address.
    int64_t constant(const std::vector<uint8_t>& bytes) {
        constants.insert(constants.end(), bytes.begin(), bytes.end());
        return std::ssize(constants) - std::ssize(bytes);
    }

    [[nodiscard]] Call call() const {
        std::vector<uint32_t> all{payload::cop1_magic, payload::configuration_action,
                                  chip.config_word, payload::id_word};
        all.resize(7, payload::no_op_action);
        all.push_back(payload::stream_action(words.size() + (stops ? 1 : 0)));
        all.insert(all.end(), words.begin(), words.end());
        all.resize(all.size() + (stops ? 1 : 0), command_word(C::Stop, code::stop_mask));
        return {bytes_of(all), Bytes(constants), arena_bytes, 0};
    }

    static Bytes bytes_of(const std::vector<uint32_t>& all) {
        const auto* first = reinterpret_cast<const uint8_t*>(all.data());
        return Bytes({first, first + 4 * all.size()});
    }

    const Accelerator& chip;
    std::vector<uint32_t> words;
    std::vector<uint8_t> constants = std::vector<uint8_t>(1024);
    bool stops = true;

private:
    static int input_precision(const Map& map) {
        return 1 | map.element_bytes / 2 << 2 | (map.bricks ? 0x40 : 0);
    }

    /// The three maps' registers lie alike after the zero point and after the first base.
    Stream& place(const Map& map, Command zero_point, LongCommand base) {
        const auto after = [](auto command, int count) {
            return static_cast<decltype(command)>(static_cast<int>(command) + count);
        };
        const int skip = zero_point == C::OfmZeroPoint ? 1 : 0;
        put(zero_point, 0).put(after(zero_point, skip + 1), map.width - 1);
        put(after(zero_point, skip + 2), map.height - 1).put(after(zero_point, skip + 3), 0);
        put(after(zero_point, skip + 6), region::arena);
        put(base, map.base).put(after(base, 1), 0).put(after(base, 2), 0).put(after(base, 3), 0);
        const int64_t pixel = int64_t{map.bricks ? 16 : map.depth} * map.element_bytes;
        const int64_t row = pixel * map.width * (map.bricks ? divide_up(map.depth, 16) : 1);
        put(after(base, 4), map.stride_x != 0 ? map.stride_x : pixel);
        put(after(base, 5), map.stride_y != 0 ? map.stride_y : row);
        return put(after(base, 6), pixel * map.width);
    }
};

} // namespace carina::ethos_u::test
