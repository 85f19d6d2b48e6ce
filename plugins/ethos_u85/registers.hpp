// The Ethos-U85's command set: opcodes and the fields of each register. With accelerator.hpp, this
// is all that the code which makes binaries shares with the decoder, checker and simulator.
#pragma once

#include "ethos_u/command_format.hpp"
#include "ethos_u85/accelerator.hpp"

namespace carina::ethos_u85 {

/// One-word commands: operations, and registers that fit the 16-bit parameter. "M1": minus one.
enum class Command : uint16_t {
    Stop = 0x000,
    Irq = 0x001,
    Conv = 0x002,
    Depthwise = 0x003,
    Pool = 0x005,
    Elementwise = 0x006,
    Resize = 0x007,
    DmaStart = 0x010,
    DmaWait = 0x011,
    KernelWait = 0x012,
    PmuMask = 0x013,
    IfmPadTop = 0x100,
    IfmPadLeft = 0x101,
    IfmPadRight = 0x102,
    IfmPadBottom = 0x103,
    IfmDepthM1 = 0x104,
    IfmPrecision = 0x105,
    IfmUpscale = 0x107,
    IfmBroadcast = 0x108,
    IfmZeroPoint = 0x109,
    IfmWidth0M1 = 0x10A,
    IfmHeight0M1 = 0x10B,
    IfmHeight1M1 = 0x10C,
    IfmRegion = 0x10F,
    OfmWidthM1 = 0x111,
    OfmHeightM1 = 0x112,
    OfmDepthM1 = 0x113,
    OfmPrecision = 0x114,
    OfmBlockWidthM1 = 0x115,
    OfmBlockHeightM1 = 0x116,
    OfmBlockDepthM1 = 0x117,
    OfmZeroPoint = 0x118,
    OfmWidth0M1 = 0x11A,
    OfmHeight0M1 = 0x11B,
    OfmHeight1M1 = 0x11C,
    OfmRegion = 0x11F,
    KernelWidthM1 = 0x120,
    KernelHeightM1 = 0x121,
    KernelStride = 0x122,
    AccFormat = 0x124,
    Activation = 0x125,
    ActivationMin = 0x126,
    ActivationMax = 0x127,
    WeightRegion = 0x128,
    ScaleRegion = 0x129,
    ResizeXScaleNM1 = 0x12A,
    ResizeYScaleNM1 = 0x12B,
    ResizeXOffset = 0x12C,
    ResizeYOffset = 0x12D,
    WeightFormat = 0x12E,
    BlockDep = 0x12F,
    DmaSourceRegion = 0x130,
    DmaDestinationRegion = 0x131,
    DmaSize0 = 0x132,
    DmaSize1 = 0x133,
    DmaIndexRegion = 0x134,
    Ifm2Broadcast = 0x180,
    Ifm2Precision = 0x185,
    Ifm2ZeroPoint = 0x189,
    Ifm2Width0M1 = 0x18A,
    Ifm2Height0M1 = 0x18B,
    Ifm2Height1M1 = 0x18C,
    Ifm2Region = 0x18F,
};

/// Two-word commands, with a 32-bit payload. The parameter of an address, a stride or a DMA length
/// holds its bits 32..39.
enum class LongCommand : uint16_t {
    IfmBase0 = 0x000,
    IfmBase1 = 0x001,
    IfmBase2 = 0x002,
    IfmBase3 = 0x003,
    IfmStrideX = 0x004,
    IfmStrideY = 0x005,
    IfmStrideC = 0x006,
    OfmBase0 = 0x010,
    OfmBase1 = 0x011,
    OfmBase2 = 0x012,
    OfmBase3 = 0x013,
    OfmStrideX = 0x014,
    OfmStrideY = 0x015,
    OfmStrideC = 0x016,
    WeightBase = 0x020,
    WeightLength = 0x021,
    ScaleBase = 0x022,
    ScaleLength = 0x023,
    OfmScale = 0x024,
    IfmScale = 0x025,
    Ifm2Scale = 0x026,
    OpScalar = 0x027,
    DmaSource = 0x030,
    DmaDestination = 0x031,
    DmaLength = 0x032,
    DmaSourceStride0 = 0x033,
    DmaSourceStride1 = 0x034,
    DmaDestinationStride0 = 0x035,
    DmaDestinationStride1 = 0x036,
    DmaIndex = 0x037,
    DmaIndexMax = 0x038,
    DmaIndexSkip1 = 0x039,
    Ifm2Base0 = 0x080,
    Ifm2Base1 = 0x081,
    Ifm2Base2 = 0x082,
    Ifm2Base3 = 0x083,
    Ifm2StrideX = 0x084,
    Ifm2StrideY = 0x085,
    Ifm2StrideC = 0x086,
    Weight1Base = 0x090,
    Weight1Length = 0x091,
    Weight2Base = 0x092,
    Weight2Length = 0x093,
    Weight3Base = 0x094,
    Weight3Length = 0x095,
    ResizeXStep = 0x096,
    ResizeYStep = 0x097,
    Branch = 0x100,
};

/// The fields of each register that has more than one.
namespace field {

using namespace ethos_u::field; // A command's first word, and KERNEL_STRIDE.

// IFM_PRECISION and IFM2_PRECISION.
constexpr Field ifm_signed{0, 1}, ifm_size{2, 2}, ifm_bricks{6, 1}, ifm_storage{14, 2};

// OFM_PRECISION. With `ofm_global_scale`, OFM_SCALE takes the place of the scale stream.
constexpr Field ofm_signed{0, 1}, ofm_size{1, 2}, ofm_bricks{6, 1}, ofm_global_scale{8, 1};
constexpr Field ofm_reverse{9, 2}, ofm_transpose{11, 3}, ofm_storage{14, 2};

// IFM_BROADCAST and IFM2_BROADCAST.
constexpr Field broadcast_height{0, 1}, broadcast_width{1, 1}, broadcast_depth{2, 1};
constexpr Field broadcast_scalar{3, 1};

// ACC_FORMAT.
constexpr Field accumulator_48{0, 2}, accumulator_start{4, 2}, accumulator_keep{6, 1};
constexpr Field micro_block{8, 3};

// ACTIVATION. The table's number counts in units of its own size.
constexpr Field activation_function{0, 5}, activation_table{5, 3}, activation_no_clamp{12, 1};

// WEIGHT_FORMAT.
constexpr Field weights_fast{0, 1}, weights_sparse{4, 1};

// The parameter of OFM_SCALE, IFM_SCALE and IFM2_SCALE. The inputs have the first two roundings.
constexpr Field scale_shift{0, 6}, scale_double_offset{6, 5}, scale_rounding{13, 3};

// RESIZE_X_STEP and RESIZE_Y_STEP, for a scale of n/d and a block of B: the quotients of d / n and
// (B - 1) * d / n are in the parameter, and their remainders in the payload.
constexpr Field step_quotient{0, 4}, block_step_quotient{4, 11};
constexpr Field step_remainder{0, 11}, block_step_remainder{16, 11};
constexpr Field resize_offset{0, 12};

// The DMA's region registers. The source's gives the dimensions, less one, of both sides.
constexpr Field dma_region{0, 3}, dma_internal{8, 1}, dma_dimensions{9, 2}, dma_indexed{11, 1};

} // namespace field

/// The values of registers and fields that choose between a few things.
namespace code {

using ethos_u::code::stop_mask, ethos_u::code::table_region;

enum class Conv : uint8_t { WeightStream, Ifm2Weights };
enum class Pool : uint8_t { Max, Average, ReduceSum, Sum, None, Min, ArgMaxX, ArgMaxY };
// clang-format off
enum class Elementwise : uint8_t {
    Mul, Add, Sub, Min, Max, LeakyRelu, Abs, Clz, Shr, Shl, Lsr, Div,
    Equal = 16, NotEqual, GreaterEqual, Greater,
    And = 33, Or, Xor, Not, AndNot = 42,
};
// clang-format on
enum class Resize : uint8_t { Bilinear, Replicate, Nearest };
enum class Size : uint8_t { Bits8, Bits16, Bits32, Bits64 };
enum class Upscale : uint8_t { None, Nearest, Zeros };
enum class Storage : uint8_t { Tiles2x2, Tiles3x1, Chained, None };
enum class Reverse : uint8_t { None, Height, Width, Depth };
/// The axes of the result, in the order in which they are stored.
enum class Transpose : uint8_t { HWC = 0, WHC = 1, HCW = 2, WCH = 3, CHW = 6, CWH = 7 };
enum class Rounding : uint8_t { Double, Natural, DoubleUp, Symmetric, ToZero, Down };
/// What the accumulators start from.
enum class Start : uint8_t { Nothing, Kept, Ifm2 };
/// Tables are named by their index and their entry.
enum class Activation : uint8_t {
    None = 0,
    UInt8ToUInt8 = 1,
    Int8ToInt8 = 4,
    Int8ToInt16 = 5,
    Int8ToInt32 = 7,
    Int16ToInt16 = 8,
    Int16ToInt32 = 9,
    Tanh = 10,
    Sigmoid = 11,
};

} // namespace code

/// A kernel's command and its mode.
struct Opcode {
    Command command = Command::Depthwise;
    uint8_t mode = 0;

    constexpr Opcode() = default;
    constexpr Opcode(Command of, uint32_t parameter)
        : command(of), mode(static_cast<uint8_t>(parameter)) {}
    // NOLINTBEGIN(google-explicit-constructor): a mode names its command.
    constexpr Opcode(code::Conv of) : Opcode(Command::Conv, static_cast<uint32_t>(of)) {}
    constexpr Opcode(code::Pool of) : Opcode(Command::Pool, static_cast<uint32_t>(of)) {}
    constexpr Opcode(code::Elementwise of)
        : Opcode(Command::Elementwise, static_cast<uint32_t>(of)) {}
    constexpr Opcode(code::Resize of) : Opcode(Command::Resize, static_cast<uint32_t>(of)) {}
    // NOLINTEND(google-explicit-constructor)
    bool operator==(const Opcode&) const = default;

    template <class... Others> [[nodiscard]] constexpr bool is(Others... others) const {
        return ((*this == Opcode(others)) || ...);
    }
    [[nodiscard]] constexpr bool is_elementwise() const { return command == Command::Elementwise; }
    [[nodiscard]] constexpr bool is_binary() const {
        using enum code::Elementwise;
        return is_elementwise() && !is(LeakyRelu, Abs, Clz, Not);
    }
    /// Whether it works through the MAC array, which has a window and accumulators.
    [[nodiscard]] constexpr bool has_window() const {
        return !is_elementwise() && command != Command::Resize;
    }
    [[nodiscard]] constexpr bool has_weights() const {
        return command == Command::Depthwise || is(code::Conv::WeightStream);
    }
    [[nodiscard]] constexpr bool sums_depth() const {
        return command == Command::Conv || is(code::Pool::ReduceSum);
    }
};
constexpr Opcode depthwise_opcode{Command::Depthwise, 0};

using carina::name_of;
/// As in Arm's documents: "CONV", "POOL MAX", "ELEMENTWISE ADD". Empty if there is no such mode.
std::string_view name_of(Opcode opcode);

constexpr uint32_t id_word = 0x20007000; ///< In the payload: architecture version 2.0.0.
constexpr int table_memory_bytes = 2048;
constexpr int max_chain_operations = 4;

constexpr uint32_t command_word(Command command, uint32_t parameter = 0) {
    return field::opcode.put(command) | field::parameter.put(parameter);
}

/// The first of its two words.
constexpr uint32_t command_word(LongCommand command, uint32_t parameter = 0) {
    return field::opcode.put(command) | field::is_long.put(true) | field::parameter.put(parameter);
}

} // namespace carina::ethos_u85
