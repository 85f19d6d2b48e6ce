// Each command's name and the bits that its parameter may have.
#include "ethos_u/instruments/command_names.hpp"
#include "ethos_u85/decoder/register_file.hpp"

namespace carina::ethos_u85::decoded {

constexpr CommandTable command_table = [] {
    CommandNames<Command, LongCommand> table;
    table.add(Command::Conv, "CONV", 1);
    table.add(Command::Pool, "POOL", 7);
    table.add(Command::Elementwise, "ELEMENTWISE", 0x3F);
    table.add(Command::Resize, "RESIZE", 3);
    table.add(Command::DmaWait, "DMA_WAIT", 3);
    table.add(Command::KernelWait, "KERNEL_WAIT", 1);
    table.add(Command::IfmPrecision, "IFM_PRECISION", 0xC04D);
    table.add(Command::Ifm2Precision, "IFM2_PRECISION", 0xC04D);
    table.add(Command::OfmPrecision, "OFM_PRECISION", 0xFF47);
    table.add(Command::IfmBroadcast, "IFM_BROADCAST", 0xF);
    table.add(Command::Ifm2Broadcast, "IFM2_BROADCAST", 0xF);
    table.add(Command::OfmBlockWidthM1, "OFM_BLK_WIDTH_M1", 0x7F);
    table.add(Command::OfmBlockHeightM1, "OFM_BLK_HEIGHT_M1", 0x7F);
    table.add(Command::OfmBlockDepthM1, "OFM_BLK_DEPTH_M1", 0x3FF);
    table.add(Command::AccFormat, "ACC_FORMAT", 0x771);
    table.add(Command::Activation, "ACTIVATION", 0x10FF);
    table.add(Command::ResizeXScaleNM1, "RESIZE_X_SCALE_N_M1", 0x7FF);
    table.add(Command::ResizeYScaleNM1, "RESIZE_Y_SCALE_N_M1", 0x7FF);
    table.add(Command::ResizeXOffset, "RESIZE_X_OFFSET", 0xFFF);
    table.add(Command::ResizeYOffset, "RESIZE_Y_OFFSET", 0xFFF);
    table.add(Command::WeightFormat, "WEIGHT_FORMAT", 0x11);
    table.add(Command::BlockDep, "BLOCKDEP", 7);
    table.add(Command::DmaSourceRegion, "DMA0_SRC_REGION", 0xE07);
    table.add(Command::DmaDestinationRegion, "DMA0_DST_REGION", 0x907);
    table.add(Command::DmaIndexRegion, "DMA0_IDX_REGION", 7);
    table.add(LongCommand::OfmScale, "OFM_SCALE", 0xE7FF);
    table.add(LongCommand::IfmScale, "IFM_SCALE", 0x27FF);
    table.add(LongCommand::Ifm2Scale, "IFM2_SCALE", 0x27FF);
    table.add(LongCommand::OpScalar, "OP_SCALAR", 0);
    table.add(LongCommand::Weight2Length, "WEIGHT2_LENGTH", 0);
    table.add(LongCommand::Weight3Length, "WEIGHT3_LENGTH", 0);
    table.add(LongCommand::DmaIndexMax, "DMA0_IDX_MAX", 0);
    table.add(LongCommand::ResizeXStep, "RESIZE_X_STEP", 0x7FFF);
    table.add(LongCommand::ResizeYStep, "RESIZE_Y_STEP", 0x7FFF);
    table.add(LongCommand::Branch, "BRANCH", 1);
    table.add_address(LongCommand::Weight2Base, "WEIGHT2_BASE");
    table.add_address(LongCommand::Weight3Base, "WEIGHT3_BASE");
    table.add_address(LongCommand::DmaSourceStride0, "DMA0_SRC_STRIDE0");
    table.add_address(LongCommand::DmaSourceStride1, "DMA0_SRC_STRIDE1");
    table.add_address(LongCommand::DmaDestinationStride0, "DMA0_DST_STRIDE0");
    table.add_address(LongCommand::DmaDestinationStride1, "DMA0_DST_STRIDE1");
    table.add_address(LongCommand::DmaIndex, "DMA0_IDX");
    table.add_address(LongCommand::DmaIndexSkip1, "DMA0_IDX_SKIP1");
    return table.entries;
}();

} // namespace carina::ethos_u85::decoded
