// The registers that each operation needs, and the Encoder component of both chips.
#include "ethos_u/encoder/encoder.hpp"

#include "ethos_u/encoder/block_dependency.hpp"
#include "ethos_u55_u65/blocks/blocks.hpp"
#include "ethos_u55_u65/components.hpp"

#include <carina/ethos_u/bounds.hpp>

namespace carina::ethos_u::encoder {
namespace {

ShramLayout layout_of(const Accelerator& accelerator, const Operation& op) {
    const Arithmetic& arithmetic = arithmetic_of(*op.task);
    const BufferNeeds needs{.kind = op.task->kind,
                            .kernel = op.kernel,
                            .input_depth = op.input.depth,
                            .input_element_bytes = size_of(op.input.type),
                            .output_height = op.output.height,
                            .accumulator_bits = arithmetic.wide_accumulator ? 40 : 32,
                            .scalar = arithmetic.scalar.has_value(),
                            .table = op.table.has_value()};
    if (const auto layout = shram_layout(accelerator, needs, op.block)) {
        return *layout;
    }
    throw Error("the block of task " + op.task->id + " does not fit SHRAM");
}

/// The hardware divides by the count only where there is padding; elsewhere the scale must. A
/// multiplier that is slightly too large sends ties away from zero.
std::pair<Scale, Rounding> scaling_of(const Operation& op) {
    const Arithmetic& arithmetic = arithmetic_of(*op.task);
    const auto taps =
        static_cast<uint64_t>(op.kernel.height) * static_cast<uint64_t>(op.kernel.width);
    const bool padded = op.kernel.pad_top + op.kernel.pad_left + op.pad_bottom + op.pad_right > 0;
    if (!arithmetic.divides_by_count || padded || taps == 1) {
        return {arithmetic.output_scale, arithmetic.rounding};
    }
    const auto bits = static_cast<int>(std::bit_width(taps - 1));
    const uint64_t multiplier = (((uint64_t{1} << 31) + 1) << bits) / taps;
    return {{static_cast<uint32_t>(multiplier), 31 + bits}, Rounding::Natural};
}

class Commands : public CommandSet<Command, LongCommand> {
public:
    static constexpr uint32_t id_word = payload::id_word;
    static constexpr int most_block_dependency = 3;

    explicit Commands(const Chip& chip)
        : CommandSet(accelerator_of(chip).address_bits), accelerator_(accelerator_of(chip)) {
        if (accelerator_.has_parallel_mode) {
            out_.set(Command::ParallelMode, accelerator_.cores - 1);
        }
    }

    [[nodiscard]] uint32_t config_word() const { return accelerator_.config_word; }
    [[nodiscard]] int64_t table_base() const {
        return int64_t{accelerator_.table_bank()} * shram::bank_bytes;
    }
    static std::vector<Dma> transfers_of(const Operation& /*op*/) { return {}; }

    static int block_dependency(const Operation& earlier, const Operation& later, int most) {
        const int slice =
            input_slice_depth(later.task->kind, size_of(later.input.type), later.block.order);
        return encoder::block_dependency(earlier, later, {slice}, most);
    }

    void set_registers(const Dma& dma) { set_transfer(dma); }

    void set_registers(const Operation& op, int table_slot) {
        const Arithmetic& arithmetic = arithmetic_of(*op.task);
        constexpr std::array upscales{code::Upscale::None, code::Upscale::Nearest,
                                      code::Upscale::Zeros};
        const ShramLayout shram = layout_of(accelerator_, op);
        set_map(ifm, op.input, arithmetic.input_zero_point);
        out_.set(Command::IfmPrecision, input_precision(op.input.type, op.input.layout) |
                                            field::ifm_scale_mode.put(arithmetic.operand_scaling) |
                                            field::ifm_rounding.put(arithmetic.operand_rounding));
        out_.set(Command::IfmDepthM1, op.input.depth - 1);
        out_.set(Command::IfmUpscale, static_cast<int>(upscales[index_of(op.kernel.upscale)]));
        set_map(ofm, op.output, arithmetic.output_zero_point);
        out_.set(Command::OfmHeightM1, op.output.height - 1);
        out_.set(Command::OfmWidthM1, op.output.width - 1);
        out_.set(Command::OfmDepthM1, op.output.depth - 1);
        out_.set(Command::OfmBlockHeightM1, op.block.height - 1);
        out_.set(Command::OfmBlockWidthM1, op.block.width - 1);
        out_.set(Command::OfmBlockDepthM1, op.block.depth - 1);
        out_.set(Command::IfmIbEnd, shram.input_end);
        out_.set(Command::AbStart, shram.accumulators_start);
        out_.set(Command::AccFormat,
                 static_cast<int>(arithmetic.wide_accumulator ? code::Accumulator::Bits40
                                                              : code::Accumulator::Bits32));
        is_elementwise(op.task->kind) ? set_operands(op, shram)
                                      : set_kernel(op, op.block.order == part_kernel_first);
        if (has_weights(op.task->kind)) {
            set_streams(op);
        }
        set_output_stage(op, table_slot);
    }

    void start(const Operation& op, int /*table_slot*/) {
        const auto pool = [&](code::Pool mode) {
            out_.issue(Command::Pool, static_cast<uint32_t>(mode));
        };
        const auto elementwise = [&](code::Elementwise mode) {
            out_.issue(Command::Elementwise, static_cast<uint32_t>(mode));
        };
        switch (op.task->kind) {
        case TaskKind::Convolution: return out_.issue(Command::Conv);
        case TaskKind::Depthwise: return out_.issue(Command::Depthwise);
        case TaskKind::MaxPool: return pool(code::Pool::Max);
        case TaskKind::AveragePool: return pool(code::Pool::Average);
        case TaskKind::ReduceSum: return pool(code::Pool::ReduceSum);
        case TaskKind::Multiply: return elementwise(code::Elementwise::Mul);
        case TaskKind::Add: return elementwise(code::Elementwise::Add);
        case TaskKind::Subtract: return elementwise(code::Elementwise::Sub);
        case TaskKind::Minimum: return elementwise(code::Elementwise::Min);
        case TaskKind::Maximum: return elementwise(code::Elementwise::Max);
        case TaskKind::ShiftRight: return elementwise(code::Elementwise::Shr);
        case TaskKind::ShiftLeft: return elementwise(code::Elementwise::Shl);
        case TaskKind::LeakyRelu: return elementwise(code::Elementwise::LeakyRelu);
        case TaskKind::Abs: return elementwise(code::Elementwise::Abs);
        case TaskKind::CountLeadingZeros: return elementwise(code::Elementwise::Clz);
        case TaskKind::Cpu:
        case TaskKind::Other: break;
        }
    }

private:
    static uint32_t input_precision(DataType type, Layout layout) {
        return field::ifm_signed.put(is_signed(type)) | field::ifm_size.put(size_code(type)) |
               field::ifm_bricks.put(layout == Layout::Bricks);
    }

    void set_streams(const Operation& op) {
        const auto set = [&](LongCommand base, LongCommand length, const Stream& stream) {
            out_.set(base, stream.offset);
            out_.set(length, stream.size_bytes);
        };
        out_.set(Command::WeightRegion, op.weights.region);
        out_.set(Command::ScaleRegion, op.scales.region);
        set(LongCommand::WeightBase, LongCommand::WeightLength, op.weights.of_core[0]);
        set(LongCommand::ScaleBase, LongCommand::ScaleLength, op.scales.of_core[0]);
        if (accelerator_.cores > 1) {
            set(LongCommand::Weight1Base, LongCommand::Weight1Length, op.weights.of_core[1]);
            set(LongCommand::Scale1Base, LongCommand::Scale1Length, op.scales.of_core[1]);
        }
    }

    void set_operands(const Operation& op, const ShramLayout& shram) {
        const Arithmetic& arithmetic = arithmetic_of(*op.task);
        if (op.task->kind == TaskKind::Add || op.task->kind == TaskKind::Subtract) {
            out_.set(LongCommand::OpaScale, arithmetic.operand_scale.multiplier,
                     arithmetic.operand_scale.shift);
            out_.set(LongCommand::OpbScale, arithmetic.second_multiplier);
        }
        const uint32_t order = field::ifm2_is_first.put(arithmetic.swapped);
        if (arithmetic.scalar) {
            out_.set(Command::Ifm2Precision, input_precision(op.input.type, Layout::Dense));
            out_.set(Command::Ifm2ZeroPoint, arithmetic.second_zero_point);
            out_.set(Command::Ifm2Broadcast, order | field::ifm2_is_scalar.put(true));
            out_.set(Command::Ifm2Scalar, *arithmetic.scalar);
        } else if (const auto& second = op.second) {
            out_.set(Command::Ifm2Precision, input_precision(second->type, second->layout));
            out_.set(Command::Ifm2Broadcast,
                     order | field::broadcast_height.put(second->height < op.output.height) |
                         field::broadcast_width.put(second->width < op.output.width) |
                         field::broadcast_depth.put(second->depth < op.output.depth));
            out_.set(Command::Ifm2IbStart, shram.second_start);
            set_map(ifm2, *second, arithmetic.second_zero_point);
        }
    }

    void set_output_stage(const Operation& op, int table_slot) {
        const Task& task = *op.task;
        const Arithmetic& arithmetic = arithmetic_of(task);
        const auto [scale, rounding] = scaling_of(op);
        const bool global = !has_weights(task.kind);
        out_.set(Command::OfmPrecision,
                 field::ofm_signed.put(is_signed(op.output.type)) |
                     field::ofm_size.put(size_code(op.output.type)) |
                     field::ofm_bricks.put(op.output.layout == Layout::Bricks) |
                     field::ofm_global_scale.put(global) | field::ofm_rounding.put(rounding));
        if (global) {
            out_.set(LongCommand::OfmScale, scale.multiplier, scale.shift);
        }
        constexpr std::array curves{code::Activation::None, code::Activation::Tanh,
                                    code::Activation::Sigmoid};
        uint32_t activation = field::activation_function.put(curves[index_of(arithmetic.curve)]);
        if (op.table) {
            const bool words = size_of(op.output.type) == 4;
            activation = field::activation_function.put(static_cast<int>(code::Activation::Table) +
                                                        table_slot) |
                         field::activation_clip.put(words ? code::Clip::Int8 : code::Clip::AsOfm);
        }
        out_.set(Command::Activation, activation);
        const auto [lowest, highest] = clamp_of(op.output.type, arithmetic);
        out_.set(Command::ActivationMin, lowest);
        out_.set(Command::ActivationMax, highest);
    }

    const Accelerator& accelerator_;
};

} // namespace
} // namespace carina::ethos_u::encoder

void carina::ethos_u::register_encoder(Registry& registry) {
    encoder::add_encoder<encoder::Commands>(registry, accelerators().front().family);
}
