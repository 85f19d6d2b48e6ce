#include "ethos_u55_u65/decoder/command_table.hpp"

namespace carina::ethos_u::decoded {

constexpr CommandTable command_table = [] {
    constexpr uint16_t any = 0xFFFF;
    CommandNames<Command, LongCommand> table;
    table.add(Command::Conv, "CONV", 0);
    table.add(Command::Pool, "POOL", 3);
    table.add(Command::Elementwise, "ELEMENTWISE", 0xF);
    table.add(Command::DmaWait, "DMA_WAIT", 1);
    table.add(Command::KernelWait, "KERNEL_WAIT", 3);
    table.add(Command::IfmPrecision, "IFM_PRECISION", 0xC34D);
    table.add(Command::IfmIbEnd, "IFM_IB_END", 0x3F);
    table.add(Command::OfmPrecision, "OFM_PRECISION", 0xC147);
    table.add(Command::OfmBlockWidthM1, "OFM_BLK_WIDTH_M1", 0x3F);
    table.add(Command::OfmBlockHeightM1, "OFM_BLK_HEIGHT_M1", 0x1F);
    table.add(Command::OfmBlockDepthM1, "OFM_BLK_DEPTH_M1", 0x7F);
    table.add(Command::ParallelMode, "PARALLEL_MODE", 1);
    table.add(Command::AccFormat, "ACC_FORMAT", 3);
    table.add(Command::Activation, "ACTIVATION", 0x701F);
    table.add(Command::AbStart, "AB_START", 0x3F);
    table.add(Command::BlockDep, "BLOCKDEP", 3);
    table.add(Command::DmaSourceRegion, "DMA0_SRC_REGION", 0x607);
    table.add(Command::DmaDestinationRegion, "DMA0_DST_REGION", 0x707);
    table.add(Command::Ifm2Broadcast, "IFM2_BROADCAST", 0xC7);
    table.add(Command::Ifm2Scalar, "IFM2_SCALAR", any);
    table.add(Command::Ifm2Precision, "IFM2_PRECISION", 0x4D);
    table.add(Command::Ifm2IbStart, "IFM2_IB_START", 0x3F);
    table.add_address(LongCommand::Scale1Base, "SCALE1_BASE");
    table.add(LongCommand::Scale1Length, "SCALE1_LENGTH", 0);
    table.add(LongCommand::OfmScale, "OFM_SCALE", 0x3F);
    table.add(LongCommand::OpaScale, "OPA_SCALE", 0x3F);
    table.add(LongCommand::OpbScale, "OPB_SCALE", 0);
    table.add_address(LongCommand::DmaSkip0, "DMA0_SKIP0");
    table.add_address(LongCommand::DmaSkip1, "DMA0_SKIP1");
    return table.entries;
}();

} // namespace carina::ethos_u::decoded
