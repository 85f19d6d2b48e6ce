// The operations of a command stream as plain values: each holds the registers that it uses, as
// they were when it was issued. Sizes are not "minus one" here, and addresses are in bytes from
// the base of their region.
#pragma once

#include "ethos_u55_u65/accelerator.hpp"
#include "ethos_u55_u65/registers.hpp"

#include <carina/schedule.hpp>

#include <array>
#include <variant>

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
    [[nodiscard]] int64_t lowest() const { return is_signed ? -(int64_t{1} << (bits() - 1)) : 0; }
    [[nodiscard]] int64_t highest() const { return lowest() + (int64_t{1} << bits()) - 1; }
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

/// CONV, DEPTHWISE, POOL or ELEMENTWISE.
struct KernelOperation {
    TaskKind kind = TaskKind::Convolution;
    FeatureMap ifm, ofm;
    /// With a scalar, only its type and zero point count. A broadcast axis has size 1.
    FeatureMap ifm2;
    bool reads_ifm2 = false; ///< From memory.
    std::optional<int> scalar;
    bool swapped = false; ///< IFM2 is the first operand.

    Axis y, x;
    Upscale upscale = Upscale::None;
    bool part_kernel_first = false, split_4x4 = false;
    std::array<Extent, 2> weights, scales; ///< Per core; empty where there is none.

    bool global_scale = false; ///< `ofm_scale` takes the place of the scale stream.
    Scaling ofm_scale, opa_scale;
    uint32_t opb_scale = 1;
    code::ScaleMode scale_mode = code::ScaleMode::Both16;
    code::Rounding rounding = code::Rounding::Double, operand_rounding = code::Rounding::Double;
    code::Accumulator accumulator = code::Accumulator::Bits32;

    code::Activation activation = code::Activation::None;
    int table_slot = 0;
    code::Clip clip = code::Clip::AsOfm;
    int clamp_min = 0, clamp_max = 0;

    int block_height = 1, block_width = 1, block_depth = 1;
    int ib_end = 0, ifm2_ib_start = 0, ab_start = 0; ///< SHRAM banks.
    int block_dependency = 0;

    [[nodiscard]] bool binary() const { return reads_ifm2 || scalar.has_value(); }
    [[nodiscard]] bool padded() const { return y.padded() || x.padded(); }
    [[nodiscard]] bool uses_table() const { return activation == code::Activation::Table; }
    /// The input channels that an operation which sums the depth takes in at a time.
    [[nodiscard]] int slice_depth() const {
        return ifm.element_bytes == 2 || part_kernel_first ? 16 : 32;
    }
    /// The 256-byte slots of the table, whose form follows from the output's type.
    [[nodiscard]] Range table_slots() const {
        const int count = ofm.element_bytes == 1 ? 1 : ofm.element_bytes == 2 ? 8 : 4;
        return {table_slot, table_slot + (uses_table() ? count : 0)};
    }
};

struct DmaOperation {
    Extent source, destination;
    bool to_shram = false; ///< The destination's region is then a mask of cores.
};

struct WaitOperation {
    bool for_dma = false;
    int remaining = 0;
};

struct Operation {
    int64_t offset = 0; ///< Of the command that starts it, in bytes from the start of the stream.
    std::variant<KernelOperation, DmaOperation, WaitOperation> what;
};

/// As in Arm's documents: "CONV", "POOL MAX", "ELEMENTWISE ADD".
std::string_view operation_name(TaskKind kind);
/// "int8", "uint16" and so on.
std::string type_name(const FeatureMap& map);

} // namespace carina::ethos_u::decoded
