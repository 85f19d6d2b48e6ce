// Builds a chip's `CommandTable` from its two lists of opcodes.
#pragma once

#include "ethos_u/instruments/commands.hpp"

namespace carina::ethos_u::decoded {

template <class Command, class LongCommand> struct CommandNames {
    CommandTable entries{};

    constexpr void add(Command command, const char* name, uint16_t parameter_bits) {
        entries[index_of(command)] = {name, parameter_bits, false};
    }
    constexpr void add(LongCommand command, const char* name, uint16_t parameter_bits) {
        entries[first_long_command + index_of(command)] = {name, parameter_bits, false};
    }
    constexpr void add_address(LongCommand command, const char* name) {
        entries[first_long_command + index_of(command)] = {name, 0, true};
    }

    /// Starts with the commands that are alike on every chip. A stride's parameter may have any
    /// bits, because the sign of a negative one may fill it.
    constexpr CommandNames() {
        constexpr uint16_t any = 0xFFFF;
        add(Command::Stop, "STOP", any);
        add(Command::Irq, "IRQ", any);
        add(Command::Depthwise, "DEPTHWISE", 0);
        add(Command::DmaStart, "DMA_START", 0);
        add(Command::PmuMask, "PMU_MASK", 1);
        add(Command::IfmPadTop, "IFM_PAD_TOP", 0x7F);
        add(Command::IfmPadLeft, "IFM_PAD_LEFT", 0x7F);
        add(Command::IfmPadRight, "IFM_PAD_RIGHT", 0xFF);
        add(Command::IfmPadBottom, "IFM_PAD_BOTTOM", 0xFF);
        add(Command::IfmDepthM1, "IFM_DEPTH_M1", any);
        add(Command::IfmUpscale, "IFM_UPSCALE", 3);
        add(Command::IfmZeroPoint, "IFM_ZERO_POINT", any);
        add(Command::IfmWidth0M1, "IFM_WIDTH0_M1", any);
        add(Command::IfmHeight0M1, "IFM_HEIGHT0_M1", any);
        add(Command::IfmHeight1M1, "IFM_HEIGHT1_M1", any);
        add(Command::IfmRegion, "IFM_REGION", 7);
        add(Command::OfmWidthM1, "OFM_WIDTH_M1", any);
        add(Command::OfmHeightM1, "OFM_HEIGHT_M1", any);
        add(Command::OfmDepthM1, "OFM_DEPTH_M1", any);
        add(Command::OfmZeroPoint, "OFM_ZERO_POINT", any);
        add(Command::OfmWidth0M1, "OFM_WIDTH0_M1", any);
        add(Command::OfmHeight0M1, "OFM_HEIGHT0_M1", any);
        add(Command::OfmHeight1M1, "OFM_HEIGHT1_M1", any);
        add(Command::OfmRegion, "OFM_REGION", 7);
        add(Command::KernelWidthM1, "KERNEL_WIDTH_M1", any);
        add(Command::KernelHeightM1, "KERNEL_HEIGHT_M1", any);
        add(Command::KernelStride, "KERNEL_STRIDE", 0x27F);
        add(Command::ActivationMin, "ACTIVATION_MIN", any);
        add(Command::ActivationMax, "ACTIVATION_MAX", any);
        add(Command::WeightRegion, "WEIGHT_REGION", 7);
        add(Command::ScaleRegion, "SCALE_REGION", 7);
        add(Command::DmaSize0, "DMA0_SIZE0", any);
        add(Command::DmaSize1, "DMA0_SIZE1", any);
        add(Command::Ifm2ZeroPoint, "IFM2_ZERO_POINT", any);
        add(Command::Ifm2Width0M1, "IFM2_WIDTH0_M1", any);
        add(Command::Ifm2Height0M1, "IFM2_HEIGHT0_M1", any);
        add(Command::Ifm2Height1M1, "IFM2_HEIGHT1_M1", any);
        add(Command::Ifm2Region, "IFM2_REGION", 7);
        add_address(LongCommand::IfmBase0, "IFM_BASE0");
        add_address(LongCommand::IfmBase1, "IFM_BASE1");
        add_address(LongCommand::IfmBase2, "IFM_BASE2");
        add_address(LongCommand::IfmBase3, "IFM_BASE3");
        add(LongCommand::IfmStrideX, "IFM_STRIDE_X", any);
        add(LongCommand::IfmStrideY, "IFM_STRIDE_Y", any);
        add(LongCommand::IfmStrideC, "IFM_STRIDE_C", any);
        add_address(LongCommand::Ifm2Base0, "IFM2_BASE0");
        add_address(LongCommand::Ifm2Base1, "IFM2_BASE1");
        add_address(LongCommand::Ifm2Base2, "IFM2_BASE2");
        add_address(LongCommand::Ifm2Base3, "IFM2_BASE3");
        add(LongCommand::Ifm2StrideX, "IFM2_STRIDE_X", any);
        add(LongCommand::Ifm2StrideY, "IFM2_STRIDE_Y", any);
        add(LongCommand::Ifm2StrideC, "IFM2_STRIDE_C", any);
        add_address(LongCommand::OfmBase0, "OFM_BASE0");
        add_address(LongCommand::OfmBase1, "OFM_BASE1");
        add_address(LongCommand::OfmBase2, "OFM_BASE2");
        add_address(LongCommand::OfmBase3, "OFM_BASE3");
        add(LongCommand::OfmStrideX, "OFM_STRIDE_X", any);
        add(LongCommand::OfmStrideY, "OFM_STRIDE_Y", any);
        add(LongCommand::OfmStrideC, "OFM_STRIDE_C", any);
        add_address(LongCommand::WeightBase, "WEIGHT_BASE");
        add(LongCommand::WeightLength, "WEIGHT_LENGTH", 0);
        add_address(LongCommand::ScaleBase, "SCALE_BASE");
        add(LongCommand::ScaleLength, "SCALE_LENGTH", 0);
        add_address(LongCommand::Weight1Base, "WEIGHT1_BASE");
        add(LongCommand::Weight1Length, "WEIGHT1_LENGTH", 0);
        add_address(LongCommand::DmaSource, "DMA0_SRC");
        add_address(LongCommand::DmaDestination, "DMA0_DST");
        add_address(LongCommand::DmaLength, "DMA0_LEN");
    }
};

} // namespace carina::ethos_u::decoded
