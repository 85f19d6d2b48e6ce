// The Ethos-U55 and U65 command set: opcodes and the fields of each register. With accelerator.hpp,
// this is all that the code which makes binaries shares with the decoder, checker and simulator.
#pragma once

#include "ethos_u/command_format.hpp"

namespace carina::ethos_u {

/// One-word commands: operations, and registers that fit the 16-bit parameter. "M1": minus one.
enum class Command : uint16_t {
    Stop = 0x000,
    Irq = 0x001,
    Conv = 0x002,
    Depthwise = 0x003,
    Pool = 0x005,
    Elementwise = 0x006,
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
    IfmZeroPoint = 0x109,
    IfmWidth0M1 = 0x10A,
    IfmHeight0M1 = 0x10B,
    IfmHeight1M1 = 0x10C,
    IfmIbEnd = 0x10D,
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

    KernelWidthM1 = 0x120, ///< Of the dilated kernel, as is the height.
    KernelHeightM1 = 0x121,
    KernelStride = 0x122,
    ParallelMode = 0x123, ///< Cores - 1. Never on the U55.
    AccFormat = 0x124,
    Activation = 0x125,
    ActivationMin = 0x126,
    ActivationMax = 0x127,
    WeightRegion = 0x128,
    ScaleRegion = 0x129,
    AbStart = 0x12D,
    BlockDep = 0x12F,
    DmaSourceRegion = 0x130,
    DmaDestinationRegion = 0x131,
    DmaSize0 = 0x132,
    DmaSize1 = 0x133,

    Ifm2Broadcast = 0x180,
    Ifm2Scalar = 0x181,
    Ifm2Precision = 0x185,
    Ifm2ZeroPoint = 0x189,
    Ifm2Width0M1 = 0x18A,
    Ifm2Height0M1 = 0x18B,
    Ifm2Height1M1 = 0x18C,
    Ifm2IbStart = 0x18D,
    Ifm2Region = 0x18F,
};

/// Two-word commands: registers with a 32-bit payload. On the U65, the parameter of an address,
/// a stride or a DMA length holds its bits 32..39.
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
    OfmScale = 0x024, ///< The parameter is the shift, as for OpaScale.
    OpaScale = 0x025,
    OpbScale = 0x026,

    DmaSource = 0x030,
    DmaDestination = 0x031,
    DmaLength = 0x032,
    DmaSkip0 = 0x033,
    DmaSkip1 = 0x034,

    Ifm2Base0 = 0x080,
    Ifm2Base1 = 0x081,
    Ifm2Base2 = 0x082,
    Ifm2Base3 = 0x083,
    Ifm2StrideX = 0x084,
    Ifm2StrideY = 0x085,
    Ifm2StrideC = 0x086,

    Weight1Base = 0x090, ///< The second core's.
    Weight1Length = 0x091,
    Scale1Base = 0x092,
    Scale1Length = 0x093,
};

/// The fields of each register that has more than one.
namespace field {

// IFM_PRECISION. IFM2_PRECISION has the first three.
constexpr Field ifm_signed{0, 1}, ifm_size{2, 2}, ifm_bricks{6, 1};
constexpr Field ifm_scale_mode{8, 2}, ifm_rounding{14, 2};

// OFM_PRECISION. With `ofm_global_scale`, OFM_SCALE takes the place of the scale stream.
constexpr Field ofm_signed{0, 1}, ofm_size{1, 2}, ofm_bricks{6, 1};
constexpr Field ofm_global_scale{8, 1}, ofm_rounding{14, 2};

// ACTIVATION.
constexpr Field activation_function{0, 5}, activation_clip{12, 3};

// IFM2_BROADCAST.
constexpr Field broadcast_height{0, 1}, broadcast_width{1, 1}, broadcast_depth{2, 1};
constexpr Field ifm2_is_first{6, 1}, ifm2_is_scalar{7, 1};

// The DMA's region registers. With `dma_internal`, the region is a mask of cores.
constexpr Field dma_region{0, 3}, dma_internal{8, 1}, dma_dimensions{9, 2};

} // namespace field

/// The values of registers and fields that choose between a few things.
namespace code {

enum class Pool : uint8_t { Max, Average, ReduceSum };
enum class Elementwise : uint8_t { Mul, Add, Sub, Min, Max, LeakyRelu, Abs, Clz, Shr, Shl };
enum class Size : uint8_t { Bits8, Bits16, Bits32 };
enum class Upscale : uint8_t { None, Nearest, Zeros };
enum class Rounding : uint8_t { Double, Truncate, Natural };
/// Which operand of ADD or SUB takes OPA_SCALE's 32 bits.
enum class ScaleMode : uint8_t { Both16, OperandA, OperandB };
enum class Accumulator : uint8_t { Bits32, Bits40, Float16 };
/// The table at slot s is `Table` + s.
enum class Activation : uint8_t { None = 0, Tanh = 3, Sigmoid = 4, Table = 16 };
enum class Clip : uint8_t { AsOfm = 0, UInt8 = 2, Int8 = 3, Int16 = 5 };

} // namespace code

/// The two orders of a convolution's weights, in KERNEL_STRIDE and as `Block::order`. Other jobs
/// have the first.
constexpr int depth_first = 0, part_kernel_first = 1;
/// The layout of SHRAM.
namespace shram {

constexpr int bank_bytes = 1024;
constexpr int output_banks = 2; ///< The first two; input buffers follow.

} // namespace shram

constexpr uint32_t command_word(Command command, uint32_t parameter = 0) {
    return field::opcode.put(command) | field::parameter.put(parameter);
}

/// The first of its two words.
constexpr uint32_t command_word(LongCommand command, uint32_t parameter = 0) {
    return field::opcode.put(command) | field::is_long.put(true) | field::parameter.put(parameter);
}

namespace payload {

constexpr uint32_t id_word = 0x10066001; ///< Architecture version 1.0.6.

} // namespace payload

} // namespace carina::ethos_u
