// What the encoder asks of a chip, and the registers that every chip sets alike.
#pragma once

#include "ethos_u/encoder/command_writer.hpp"
#include "ethos_u/encoder/operation.hpp"

#include <bit>

namespace carina::ethos_u::encoder {

/// Writes the commands of one stream. A chip derives from it, and adds:
///
///   a constructor          from the `Chip`, with any commands that begin a stream
///   config_word, id_word, most_block_dependency, table_base
///   set_registers, start   for an operation, whose table is in the given slot if it has one
///   set_registers          for a transfer
///   block_dependency       the largest safe one, up to a limit, for two kernels in a row
///   transfers_of           the transfers that do an operation; none for a kernel
template <class ShortCommands, class LongCommands> class CommandSet {
public:
    using Command = ShortCommands;
    using LongCommand = LongCommands;

    explicit CommandSet(int address_bits) : out_(address_bits) {}
    CommandWriter<Command, LongCommand>& writer() { return out_; }

protected:
    struct MapRegisters {
        Command region, zero_point, width0, height0, height1;
        LongCommand base0, stride_x, stride_y, stride_c;
    };

    // clang-format off
static constexpr MapRegisters ifm{
    Command::IfmRegion, Command::IfmZeroPoint, Command::IfmWidth0M1, Command::IfmHeight0M1,
    Command::IfmHeight1M1, LongCommand::IfmBase0, LongCommand::IfmStrideX, LongCommand::IfmStrideY,
    LongCommand::IfmStrideC};
static constexpr MapRegisters ifm2{
    Command::Ifm2Region, Command::Ifm2ZeroPoint, Command::Ifm2Width0M1, Command::Ifm2Height0M1,
    Command::Ifm2Height1M1, LongCommand::Ifm2Base0, LongCommand::Ifm2StrideX,
    LongCommand::Ifm2StrideY, LongCommand::Ifm2StrideC};
static constexpr MapRegisters ofm{
    Command::OfmRegion, Command::OfmZeroPoint, Command::OfmWidth0M1, Command::OfmHeight0M1,
    Command::OfmHeight1M1, LongCommand::OfmBase0, LongCommand::OfmStrideX, LongCommand::OfmStrideY,
    LongCommand::OfmStrideC};
    // clang-format on

    static bool is_signed(DataType type) {
        return type == DataType::Int8 || type == DataType::Int16 || type == DataType::Int32 ||
               type == DataType::Int64;
    }

    static int size_code(DataType type) {
        return std::countr_zero(static_cast<unsigned>(size_of(type)));
    }

    void set_map(const MapRegisters& regs, const FeatureMap& map, int zero_point) {
        const bool bricks = map.layout == Layout::Bricks;
        const int element = size_of(map.type);
        const auto set_edge = [&](Command reg, int size, bool used) {
            out_.set(reg, size - 1, used ? Tidiness::None : Tidiness::All);
        };
        const auto set_long = [&](LongCommand reg, int64_t value, bool used, Tidiness needed_from) {
            used ? out_.set(reg, value)
                 : out_.set_unused(reg, value, needed_from, bricks ? 16 : element);
        };
        out_.set(regs.region, map.region);
        out_.set(regs.zero_point, zero_point);
        set_edge(regs.width0, map.left_width, map.has_tile(1));
        set_edge(regs.height0, map.top_height, map.has_tile(2));
        if (map.has_tile(1)) {
            set_edge(regs.height1, map.top_height, map.has_tile(3));
        } else {
            out_.set_unused(regs.height1, map.top_height - 1);
        }
        for (size_t tile = 0; tile < map.bases.size(); ++tile) {
            set_long(static_cast<LongCommand>(static_cast<size_t>(regs.base0) + tile),
                     map.has_tile(tile) ? map.bases[tile] : 0, map.has_tile(tile),
                     Tidiness::Addresses);
        }
        // An axis of size 1 has the stride that it would have in a dense map.
        const bool steps_x = bricks || map.width > 1;
        const int64_t stride_x = steps_x ? map.stride_x : int64_t{map.depth} * element;
        const int64_t stride_y =
            bricks || map.height > 1 ? map.stride_y : std::abs(stride_x) * map.width;
        set_long(regs.stride_x, stride_x, steps_x, Tidiness::All);
        set_long(regs.stride_y, stride_y, map.height > 1, Tidiness::All);
        set_long(regs.stride_c, bricks ? map.stride_brick : element,
                 bricks && map.depth > brick_depth, Tidiness::Addresses);
    }

    void set_kernel(const Operation& op, bool part_kernel_first) {
        const Kernel& k = op.kernel;
        out_.set(Command::IfmPadTop, k.pad_top);
        out_.set(Command::IfmPadLeft, k.pad_left);
        out_.set(Command::IfmPadBottom, op.pad_bottom);
        out_.set(Command::IfmPadRight, op.pad_right);
        out_.set(Command::KernelHeightM1, k.span_y() - 1);
        out_.set(Command::KernelWidthM1, k.span_x() - 1);
        out_.set(Command::KernelStride, field::stride_x_low.put(k.stride_x - 1) |
                                            field::stride_x_high.put((k.stride_x - 1) >> 1) |
                                            field::stride_y_low.put(k.stride_y - 1) |
                                            field::stride_y_high.put((k.stride_y - 1) >> 1) |
                                            field::dilation_x.put(k.dilation_x - 1) |
                                            field::dilation_y.put(k.dilation_y - 1) |
                                            field::part_kernel_first.put(part_kernel_first));
    }

    /// `source_mode` and `destination_mode` are further bits of the two region registers.
    void set_transfer(const Dma& dma, uint32_t source_mode = 0, uint32_t destination_mode = 0) {
        const bool internal = dma.to.region == region::internal;
        out_.set(Command::DmaSourceRegion, dma.from.region | source_mode);
        out_.set(Command::DmaDestinationRegion,
                 internal ? code::table_region : dma.to.region | destination_mode);
        out_.set(LongCommand::DmaSource, dma.from.bytes.begin);
        out_.set(LongCommand::DmaDestination, dma.to.bytes.begin);
        out_.set(LongCommand::DmaLength, dma.rows ? dma.rows->length : dma.from.bytes.size());
    }

    CommandWriter<Command, LongCommand> out_;
};

} // namespace carina::ethos_u::encoder
