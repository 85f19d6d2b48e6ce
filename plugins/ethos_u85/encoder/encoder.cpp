// The registers that each operation needs, and the Encoder component.
#include "ethos_u/encoder/encoder.hpp"

#include "ethos_u/encoder/block_dependency.hpp"
#include "ethos_u85/components.hpp"
#include "ethos_u85/detail.hpp"
#include "ethos_u85/geometry.hpp"

namespace carina::ethos_u85 {
namespace {

using namespace encoder;

const FeatureMap& input_map(const Operation& op, int index) {
    const std::optional<FeatureMap>& further = index == 1 ? op.second : op.third;
    return index > 0 && further ? *further : op.input;
}

code::Reverse reversal_of(const Operation& op) {
    const FeatureMap& map = op.output;
    return reversal_of(detail_of(*op.task), map.height, map.width, map.stride_y, map.stride_x);
}

/// The same bytes with strides that are not negative: the chip reverses by a bit of its own.
FeatureMap forwards(FeatureMap map) {
    const int64_t shift = std::min<int64_t>(map.stride_y, 0) * (map.height - 1) +
                          std::min<int64_t>(map.stride_x, 0) * (map.width - 1);
    for (int64_t& base : map.bases) {
        base += shift;
    }
    map.stride_y = std::abs(map.stride_y);
    map.stride_x = std::abs(map.stride_x);
    return map;
}

/// From the first to the last of its rows, each of which is one pixel of the map.
Place place_of(const FeatureMap& map) {
    return {map.region,
            {map.bases[0], map.bases[0] + (map.width - 1) * map.stride_x +
                               int64_t{map.depth} * size_of(map.type)}};
}

class Commands : public CommandSet<Command, LongCommand> {
public:
    static constexpr uint32_t id_word = ethos_u85::id_word;
    static constexpr int most_block_dependency = 7;

    explicit Commands(const Chip& chip)
        : CommandSet(address_bits), accelerator_(accelerator_of(chip)) {}

    [[nodiscard]] uint32_t config_word() const { return accelerator_.config_word; }
    static int64_t table_base() { return 0; }

    /// Where the blocks of a turned or reversed output land is not known for sure.
    [[nodiscard]] int block_dependency(const Operation& earlier, const Operation& later,
                                       int most) const {
        if (detail_of(*earlier.task).transposes || reversal_of(earlier) != code::Reverse::None) {
            return 0;
        }
        const JobMode mode = mode_of(detail_of(*later.task).stages[0].opcode);
        return encoder::block_dependency(
            earlier, later,
            {walk_of(accelerator_, mode, order_of(later.block), size_of(later.input.type)).slice,
             true},
            most);
    }

    static std::vector<Dma> transfers_of(const Operation& op) {
        const Variant::Indexing indexing = detail_of(*op.task).indexing;
        if (indexing == Variant::Indexing::None) {
            return {};
        }
        const FeatureMap &from = op.input, &to = op.output, &updates = input_map(op, 2);
        const int64_t length = int64_t{to.depth} * size_of(to.type);
        const auto stride = [&](const FeatureMap& map) {
            return map.width > 1 ? map.stride_x : length;
        };
        const Place indices = place_of(input_map(op, 1));
        if (indexing == Variant::Indexing::Gather) {
            return {{place_of(from), place_of(to), indices,
                     Dma::Rows{to.width, length, stride(from), stride(to), Dma::Rows::Gathered,
                               from.width - 1}}};
        }
        const bool is_dense = stride(from) == length && stride(to) == length;
        return {{place_of(from),
                 place_of(to),
                 {},
                 is_dense ? std::nullopt
                          : std::optional(Dma::Rows{to.width, length, stride(from), stride(to)})},
                {place_of(updates), place_of(to), indices,
                 Dma::Rows{updates.width, length, stride(updates), stride(to), Dma::Rows::Scattered,
                           to.width - 1}}};
    }

    void set_registers(const Dma& dma) {
        out_.set(Command::DmaSize0, dma.rows ? dma.rows->count : 1);
        if (!dma.rows) {
            set_transfer(dma);
            return;
        }
        const Dma::Rows& rows = *dma.rows;
        set_transfer(dma,
                     field::dma_dimensions.put(1) |
                         field::dma_indexed.put(rows.order == Dma::Rows::Gathered),
                     field::dma_indexed.put(rows.order == Dma::Rows::Scattered));
        out_.set(LongCommand::DmaSourceStride0, rows.from_stride);
        out_.set(LongCommand::DmaDestinationStride0, rows.to_stride);
        if (rows.order != Dma::Rows::InOrder) {
            out_.set(Command::DmaIndexRegion, dma.indices.region);
            out_.set(LongCommand::DmaIndex, dma.indices.bytes.begin);
            out_.set(LongCommand::DmaIndexMax, rows.highest_index);
        }
    }

    void set_registers(const Operation& op, int table_slot) {
        const Detail& detail = detail_of(*op.task);
        const Opcode opcode = detail.stages[0].opcode;
        const Shape4 size = result_shape({1, op.output.height, op.output.width, op.output.depth},
                                         transposition_of(detail));
        if (detail.stages.size() > 1) {
            forget_what_chains_lose();
        }
        out_.set(Command::IfmUpscale, static_cast<int>(code::Upscale::None));
        out_.set(Command::OfmHeightM1, size.h - 1);
        out_.set(Command::OfmWidthM1, size.w - 1);
        out_.set(Command::OfmDepthM1, size.c - 1);
        out_.set(Command::OfmBlockHeightM1, op.block.height - 1);
        out_.set(Command::OfmBlockWidthM1, op.block.width - 1);
        out_.set(Command::OfmBlockDepthM1, op.block.depth - 1);
        out_.set(Command::AccFormat, field::accumulator_48.put(detail.accumulator_bits == 48) |
                                         field::micro_block.put(order_of(op.block).micro_block));
        if (opcode.has_window()) {
            set_kernel(op, order_of(op.block).part_kernel_first);
        } else if (opcode.command == Command::Resize) {
            set_sampling(op);
        }
        if (opcode.command == Command::Conv || opcode.has_weights()) {
            set_streams(op, opcode.has_weights());
        }
        set_stage(op, 0, table_slot);
    }

    void start(const Operation& op, int table_slot) {
        const std::vector<Stage>& stages = detail_of(*op.task).stages;
        for (size_t index = 0; index < stages.size(); ++index) {
            if (index > 0) {
                set_stage(op, index, table_slot);
            }
            out_.issue(stages[index].opcode.command, stages[index].opcode.mode);
            if (stages.size() > 1) {
                forget_what_chains_lose();
            }
        }
    }

private:
    struct InputRegisters {
        MapRegisters map;
        Command precision, broadcast;
        LongCommand scale;
    };
    static constexpr std::array inputs{
        InputRegisters{ifm, Command::IfmPrecision, Command::IfmBroadcast, LongCommand::IfmScale},
        InputRegisters{ifm2, Command::Ifm2Precision, Command::Ifm2Broadcast,
                       LongCommand::Ifm2Scale}};

    void forget_what_chains_lose() {
        out_.forget(Command::OfmPrecision);
        out_.forget(Command::IfmDepthM1);
        for (const auto& [map, precision, broadcast, scale] : inputs) {
            for (const Command reg :
                 {precision, map.zero_point, map.region, map.width0, map.height0, map.height1}) {
                out_.forget(reg);
            }
            for (size_t reg = index_of(map.base0); reg <= index_of(map.stride_c); ++reg) {
                out_.forget(static_cast<LongCommand>(reg));
            }
        }
    }

    void set_scaler(LongCommand reg, const Scaler& scaler) {
        out_.set(reg, scaler.scale.multiplier,
                 static_cast<int>(field::scale_shift.put(scaler.scale.shift) |
                                  field::scale_double_offset.put(scaler.double_offset) |
                                  field::scale_rounding.put(scaler.rounding)));
    }

    /// The input starts at the first row or column that is sampled, so the offset counts from
    /// there.
    void set_sampling(const Operation& op) {
        const auto set_axis = [&](const IntegerSettings::Sampling& s, int first, int block,
                                  Command unit, Command offset, LongCommand steps) {
            const int place = first * s.step + s.offset, block_step = (block - 1) * s.step;
            out_.set(unit, s.unit - 1);
            out_.set(offset, field::resize_offset.put(place < 0 ? place : place % s.unit));
            out_.set(steps,
                     field::step_remainder.put(s.step % s.unit) |
                         field::block_step_remainder.put(block_step % s.unit),
                     static_cast<int>(field::step_quotient.put(s.step / s.unit) |
                                      field::block_step_quotient.put(block_step / s.unit)));
        };
        const auto& [rows, columns] = detail_of(*op.task).sampling;
        set_axis(rows, op.first_row, op.block.height, Command::ResizeYScaleNM1,
                 Command::ResizeYOffset, LongCommand::ResizeYStep);
        set_axis(columns, 0, op.block.width, Command::ResizeXScaleNM1, Command::ResizeXOffset,
                 LongCommand::ResizeXStep);
        out_.set(Command::KernelHeightM1, op.input.height - 1);
        out_.set(Command::KernelWidthM1, op.input.width - 1);
        for (const Command unused : {Command::IfmPadTop, Command::IfmPadLeft, Command::IfmPadBottom,
                                     Command::IfmPadRight, Command::Ifm2ZeroPoint}) {
            out_.set(unused, 0);
        }
    }

    void set_streams(const Operation& op, bool has_weights) {
        const BlockOrder order = order_of(op.block);
        out_.set(Command::WeightFormat,
                 field::weights_fast.put(order.fast) | field::weights_sparse.put(order.sparse));
        if (!has_weights) {
            return;
        }
        const auto set = [&](LongCommand base, const Stream& stream) {
            if (stream.size_bytes > 0) {
                out_.set(base, stream.offset);
            }
            out_.set(static_cast<LongCommand>(index_of(base) + 1), stream.size_bytes);
        };
        out_.set(Command::WeightRegion, op.weights.region);
        out_.set(Command::ScaleRegion, op.scales.region);
        set(LongCommand::ScaleBase, op.scales.of_core[0]);
        constexpr std::array bases{LongCommand::WeightBase, LongCommand::Weight1Base,
                                   LongCommand::Weight2Base, LongCommand::Weight3Base};
        for (int decoder = 0; decoder < accelerator_.weight_decoders; ++decoder) {
            set(bases[decoder], op.weights.of_core[decoder]);
        }
    }

    /// Stage i reads chaining buffer i - 1, and writes buffer i unless it is the last.
    void set_operand(const Operation& op, size_t stage, size_t which) {
        using enum Operand::From;
        const Stage& own = detail_of(*op.task).stages[stage];
        const Operand& operand = own.operands[which];
        const InputRegisters& regs = inputs[which];
        const FeatureMap& map = input_map(op, operand.from == Input ? operand.value : 0);
        uint32_t broadcast = field::broadcast_scalar.put(operand.from == Scalar);
        if (operand.from != Nowhere) {
            const auto storage = operand.from == Input   ? code::Storage::Tiles2x2
                                 : operand.from == Chain ? code::Storage::Chained
                                                         : code::Storage::None;
            out_.set(regs.precision,
                     field::ifm_signed.put(is_signed(operand.type)) |
                         field::ifm_size.put(size_code(operand.type)) |
                         field::ifm_bricks.put(operand.from == Input ? map.layout == Layout::Bricks
                                                                     : operand.from == Chain) |
                         field::ifm_storage.put(storage));
            out_.set(regs.map.zero_point, operand.zero_point);
        }
        if (operand.from == Input) {
            set_map(regs.map, map, operand.zero_point);
            if (which == 0) {
                out_.set(Command::IfmDepthM1, map.depth - 1);
            }
            broadcast = field::broadcast_height.put(map.height < op.output.height) |
                        field::broadcast_width.put(map.width < op.output.width) |
                        field::broadcast_depth.put(map.depth < op.output.depth);
        } else if (operand.from == Chain) {
            out_.set(regs.map.region, static_cast<int>(stage) - 1);
        } else if (operand.from == Scalar) {
            out_.set(LongCommand::OpScalar, operand.value, 0);
        }
        if (own.opcode.is_elementwise()) {
            out_.set(regs.broadcast, broadcast);
            if (operand.from != Nowhere || own.opcode.is(code::Elementwise::LeakyRelu)) {
                set_scaler(regs.scale, operand.scaler);
            }
        }
    }

    void set_stage(const Operation& op, size_t index, int table_slot) {
        const Detail& detail = detail_of(*op.task);
        const Stage& stage = detail.stages[index];
        const bool is_last = index + 1 == detail.stages.size();
        set_operand(op, index, 0);
        set_operand(op, index, 1);
        if (is_last) {
            set_map(ofm, forwards(op.output), stage.zero_point);
        } else {
            out_.set(Command::OfmRegion, static_cast<int>(index));
            out_.set(Command::OfmZeroPoint, stage.zero_point);
        }
        out_.set(
            Command::OfmPrecision,
            field::ofm_signed.put(is_signed(stage.type)) |
                field::ofm_size.put(size_code(stage.type)) |
                field::ofm_bricks.put(!is_last || op.output.layout == Layout::Bricks) |
                field::ofm_global_scale.put(!stage.opcode.has_weights()) |
                field::ofm_reverse.put(reversal_of(op)) |
                field::ofm_transpose.put(transposition_of(detail)) |
                field::ofm_storage.put(is_last ? code::Storage::Tiles2x2 : code::Storage::Chained));
        set_scaler(LongCommand::OfmScale, stage.scaler);
        const size_t table_bytes =
            stage.activation == code::Activation::None ? 0 : arithmetic_of(*op.task).table.size();
        out_.set(Command::Activation,
                 field::activation_function.put(stage.activation) |
                     field::activation_table.put(table_bytes == 0 ? 0
                                                                  : size_t{table_slot_bytes} *
                                                                        table_slot / table_bytes) |
                     field::activation_no_clamp.put(!stage.clamp));
        const Bounds clamp = stage.clamp.value_or(Bounds{INT16_MIN, UINT16_MAX});
        out_.set(Command::ActivationMin, clamp.min);
        out_.set(Command::ActivationMax, clamp.max);
    }

    const Accelerator& accelerator_;
};

} // namespace

void register_encoder(Registry& registry) {
    add_encoder<Commands>(registry, family_name);
}

} // namespace carina::ethos_u85
