// What the operations of every chip are made of, as plain values. Sizes are not "minus one" here,
// and addresses are in bytes from the base of their region.
#pragma once

#include "ethos_u/command_format.hpp"

#include <carina/ethos_u/packed.hpp>
#include <carina/schedule.hpp>

#include <array>

namespace carina::ethos_u::decoded {

/// Up to four tiles with common strides: 0 and 2 are on the left, 0 and 1 on top.
struct FeatureMap {
    int region = 0;
    int element_bytes = 1;
    bool is_signed = false;
    bool bricks = false; ///< NHCWB16; else NHWC.
    int zero_point = 0;
    int height = 1, width = 1, depth = 1; ///< What the operation touches.
    int width0 = 1, height0 = 1, height1 = 1;
    std::array<int64_t, 4> bases{};
    int64_t stride_y = 0, stride_x = 0, stride_c = 0;

    [[nodiscard]] int bits() const { return 8 * element_bytes; }
    [[nodiscard]] int64_t lowest() const { return is_signed ? INT64_MIN >> (64 - bits()) : 0; }
    [[nodiscard]] int64_t highest() const {
        return is_signed ? ~lowest()
                         : static_cast<int64_t>(UINT64_MAX >> (64 - bits()) & INT64_MAX);
    }
    [[nodiscard]] int64_t elements() const { return int64_t{height} * width * depth; }

    [[nodiscard]] bool uses_tile(int tile) const {
        const bool right = tile % 2 == 1;
        return (!right || width > width0) && (tile < 2 || height > (right ? height1 : height0));
    }

    /// Of channel 0.
    [[nodiscard]] int64_t address(int y, int x) const {
        const bool right = x >= width0;
        const int top_height = right ? height1 : height0;
        const bool below = y >= top_height;
        return bases[(right ? 1 : 0) + (below ? 2 : 0)] + (below ? y - top_height : y) * stride_y +
               (right ? x - width0 : x) * stride_x;
    }
};

/// Of the largest window that any kind of kernel may have.
inline constexpr int max_window_positions = 65536;

/// The window along one axis.
struct Axis {
    int span = 1; ///< The kernel's size with dilation.
    int stride = 1, dilation = 1;
    int pad_before = 0, pad_after = 0;
    /// Input positions after upscaling, without padding. Below 1 in a faulty stream.
    int extent = 1;

    [[nodiscard]] int taps() const { return (span - 1) / dilation + 1; }
    [[nodiscard]] bool padded() const { return pad_before != 0 || pad_after != 0; }
};

/// The input under each output pixel. An operation without a window has the default.
struct Window {
    Axis y, x;
    Upscale upscale = Upscale::None;
    bool part_kernel_first = false, split_4x4 = false;

    [[nodiscard]] bool padded() const { return y.padded() || x.padded(); }
};

/// Consecutive bytes of one region.
struct Extent {
    int region = 0;
    int64_t base = 0, length = 0;
};

/// x * multiplier >> shift.
struct Scaling {
    uint32_t multiplier = 1;
    int shift = 0;

    [[nodiscard]] bool is_one() const { return multiplier == uint64_t{1} << shift; }
};

struct WaitOperation {
    bool for_dma = false;
    int remaining = 0;
};

/// "int8", "uint16" and so on.
inline std::string type_name(const FeatureMap& map) {
    return (map.is_signed ? "int" : "uint") + std::to_string(map.bits());
}

} // namespace carina::ethos_u::decoded
