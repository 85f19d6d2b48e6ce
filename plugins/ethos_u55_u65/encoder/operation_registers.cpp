#include "ethos_u55_u65/encoder/operation_registers.hpp"

#include <carina/ethos_u/bounds.hpp>

#include <bit>

namespace carina::ethos_u::encoder {
namespace {

struct MapRegisters {
    Command region, zero_point, width0, height0, height1;
    LongCommand base0, stride_x, stride_y, stride_c;
};

// clang-format off
constexpr MapRegisters ifm{
    Command::IfmRegion, Command::IfmZeroPoint, Command::IfmWidth0M1, Command::IfmHeight0M1,
    Command::IfmHeight1M1, LongCommand::IfmBase0, LongCommand::IfmStrideX, LongCommand::IfmStrideY,
    LongCommand::IfmStrideC};
constexpr MapRegisters ifm2{
    Command::Ifm2Region, Command::Ifm2ZeroPoint, Command::Ifm2Width0M1, Command::Ifm2Height0M1,
    Command::Ifm2Height1M1, LongCommand::Ifm2Base0, LongCommand::Ifm2StrideX,
    LongCommand::Ifm2StrideY, LongCommand::Ifm2StrideC};
constexpr MapRegisters ofm{
    Command::OfmRegion, Command::OfmZeroPoint, Command::OfmWidth0M1, Command::OfmHeight0M1,
    Command::OfmHeight1M1, LongCommand::OfmBase0, LongCommand::OfmStrideX, LongCommand::OfmStrideY,
    LongCommand::OfmStrideC};
// clang-format on

bool is_signed(DataType type) {
    return type == DataType::Int8 || type == DataType::Int16 || type == DataType::Int32;
}

int size_code(DataType type) {
    return std::countr_zero(static_cast<unsigned>(size_of(type)));
}

uint32_t input_precision(DataType type, Layout layout) {
    return field::ifm_signed.put(is_signed(type)) | field::ifm_size.put(size_code(type)) |
           field::ifm_bricks.put(layout == Layout::Bricks);
}

void set_map(CommandWriter& out, const MapRegisters& regs, const FeatureMap& map, int zero_point) {
    const bool bricks = map.layout == Layout::Bricks;
    const int element = size_of(map.type);
    const auto set_edge = [&](Command reg, int size, bool used) {
        out.set(reg, size - 1, used ? Tidiness::None : Tidiness::All);
    };
    const auto set_long = [&](LongCommand reg, int64_t value, bool used, Tidiness needed_from) {
        used ? out.set(reg, value) : out.set_unused(reg, value, needed_from, bricks ? 16 : element);
    };
    out.set(regs.region, region_of(map.memory));
    out.set(regs.zero_point, zero_point);
    set_edge(regs.width0, map.left_width, map.has_tile(1));
    set_edge(regs.height0, map.top_height, map.has_tile(2));
    if (map.has_tile(1)) {
        set_edge(regs.height1, map.top_height, map.has_tile(3));
    } else {
        out.set_unused(regs.height1, map.top_height - 1);
    }
    for (size_t tile = 0; tile < map.bases.size(); ++tile) {
        set_long(static_cast<LongCommand>(static_cast<size_t>(regs.base0) + tile),
                 map.has_tile(tile) ? map.bases[tile] : 0, map.has_tile(tile), Tidiness::Addresses);
    }
    // An axis of size 1 has the stride that it would have in a dense map.
    const bool steps_x = bricks || map.width > 1;
    const int64_t stride_x = steps_x ? map.stride_x : int64_t{map.depth} * element;
    const int64_t stride_y =
        bricks || map.height > 1 ? map.stride_y : std::abs(stride_x) * map.width;
    set_long(regs.stride_x, stride_x, steps_x, Tidiness::All);
    set_long(regs.stride_y, stride_y, map.height > 1, Tidiness::All);
    set_long(regs.stride_c, bricks ? map.stride_brick : element, bricks && map.depth > brick_depth,
             Tidiness::Addresses);
}

void set_kernel(CommandWriter& out, const Operation& op) {
    const Kernel& k = op.kernel;
    out.set(Command::IfmPadTop, k.pad_top);
    out.set(Command::IfmPadLeft, k.pad_left);
    out.set(Command::IfmPadBottom, op.pad_bottom);
    out.set(Command::IfmPadRight, op.pad_right);
    out.set(Command::KernelHeightM1, k.span_y() - 1);
    out.set(Command::KernelWidthM1, k.span_x() - 1);
    out.set(Command::KernelStride,
            field::stride_x_low.put(k.stride_x - 1) |
                field::stride_x_high.put((k.stride_x - 1) >> 1) |
                field::stride_y_low.put(k.stride_y - 1) |
                field::stride_y_high.put((k.stride_y - 1) >> 1) |
                field::dilation_x.put(k.dilation_x - 1) | field::dilation_y.put(k.dilation_y - 1) |
                field::part_kernel_first.put(op.block.order == part_kernel_first));
}

void set_streams(CommandWriter& out, const Accelerator& accelerator, const Operation& op) {
    const auto set = [&](LongCommand base, LongCommand length, const Stream& stream) {
        out.set(base, stream.offset);
        out.set(length, stream.size_bytes);
    };
    out.set(Command::WeightRegion, region_of(op.weights.memory));
    out.set(Command::ScaleRegion, region_of(op.scales.memory));
    set(LongCommand::WeightBase, LongCommand::WeightLength, op.weights.of_core[0]);
    set(LongCommand::ScaleBase, LongCommand::ScaleLength, op.scales.of_core[0]);
    if (accelerator.cores > 1) {
        set(LongCommand::Weight1Base, LongCommand::Weight1Length, op.weights.of_core[1]);
        set(LongCommand::Scale1Base, LongCommand::Scale1Length, op.scales.of_core[1]);
    }
}

void set_operands(CommandWriter& out, const Operation& op) {
    const Arithmetic& arithmetic = arithmetic_of(*op.task);
    if (op.task->kind == TaskKind::Add || op.task->kind == TaskKind::Subtract) {
        out.set(LongCommand::OpaScale, arithmetic.operand_scale.multiplier,
                arithmetic.operand_scale.shift);
        out.set(LongCommand::OpbScale, arithmetic.second_multiplier);
    }
    const uint32_t order = field::ifm2_is_first.put(arithmetic.swapped);
    if (arithmetic.scalar) {
        out.set(Command::Ifm2Precision, input_precision(op.input.type, Layout::Dense));
        out.set(Command::Ifm2ZeroPoint, arithmetic.second_zero_point);
        out.set(Command::Ifm2Broadcast, order | field::ifm2_is_scalar.put(true));
        out.set(Command::Ifm2Scalar, *arithmetic.scalar);
    } else if (const auto& second = op.second) {
        out.set(Command::Ifm2Precision, input_precision(second->type, second->layout));
        out.set(Command::Ifm2Broadcast,
                order | field::broadcast_height.put(second->height < op.output.height) |
                    field::broadcast_width.put(second->width < op.output.width) |
                    field::broadcast_depth.put(second->depth < op.output.depth));
        out.set(Command::Ifm2IbStart, op.shram.second_start);
        set_map(out, ifm2, *second, arithmetic.second_zero_point);
    }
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

void set_output_stage(CommandWriter& out, const Operation& op, int table_slot) {
    const Task& task = *op.task;
    const Arithmetic& arithmetic = arithmetic_of(task);
    const auto [scale, rounding] = scaling_of(op);
    const bool global = !has_weights(task.kind);
    out.set(Command::OfmPrecision, field::ofm_signed.put(is_signed(op.output.type)) |
                                       field::ofm_size.put(size_code(op.output.type)) |
                                       field::ofm_bricks.put(op.output.layout == Layout::Bricks) |
                                       field::ofm_global_scale.put(global) |
                                       field::ofm_rounding.put(rounding));
    if (global) {
        out.set(LongCommand::OfmScale, scale.multiplier, scale.shift);
    }
    constexpr std::array curves{code::Activation::None, code::Activation::Tanh,
                                code::Activation::Sigmoid};
    uint32_t activation = field::activation_function.put(curves[index_of(arithmetic.curve)]);
    if (op.table) {
        const bool words = size_of(op.output.type) == 4;
        activation =
            field::activation_function.put(static_cast<int>(code::Activation::Table) + table_slot) |
            field::activation_clip.put(words ? code::Clip::Int8 : code::Clip::AsOfm);
    }
    out.set(Command::Activation, activation);
    const auto [lowest, highest] = clamp_of(op.output.type, arithmetic);
    out.set(Command::ActivationMin, lowest);
    out.set(Command::ActivationMax, highest);
}

} // namespace

int region_of(Memory memory) {
    constexpr std::array regions{region::constants, region::arena, region::cache};
    return regions[index_of(memory)];
}

void set_registers(CommandWriter& out, const Accelerator& accelerator, const Operation& op,
                   int table_slot) {
    const Arithmetic& arithmetic = arithmetic_of(*op.task);
    constexpr std::array upscales{code::Upscale::None, code::Upscale::Nearest,
                                  code::Upscale::Zeros};
    set_map(out, ifm, op.input, arithmetic.input_zero_point);
    out.set(Command::IfmPrecision, input_precision(op.input.type, op.input.layout) |
                                       field::ifm_scale_mode.put(arithmetic.operand_scaling) |
                                       field::ifm_rounding.put(arithmetic.operand_rounding));
    out.set(Command::IfmDepthM1, op.input.depth - 1);
    out.set(Command::IfmUpscale, static_cast<int>(upscales[index_of(op.kernel.upscale)]));
    set_map(out, ofm, op.output, arithmetic.output_zero_point);
    out.set(Command::OfmHeightM1, op.output.height - 1);
    out.set(Command::OfmWidthM1, op.output.width - 1);
    out.set(Command::OfmDepthM1, op.output.depth - 1);
    out.set(Command::OfmBlockHeightM1, op.block.height - 1);
    out.set(Command::OfmBlockWidthM1, op.block.width - 1);
    out.set(Command::OfmBlockDepthM1, op.block.depth - 1);
    out.set(Command::IfmIbEnd, op.shram.input_end);
    out.set(Command::AbStart, op.shram.accumulators_start);
    out.set(Command::AccFormat,
            static_cast<int>(arithmetic.wide_accumulator ? code::Accumulator::Bits40
                                                         : code::Accumulator::Bits32));
    is_elementwise(op.task->kind) ? set_operands(out, op) : set_kernel(out, op);
    if (has_weights(op.task->kind)) {
        set_streams(out, accelerator, op);
    }
    set_output_stage(out, op, table_slot);
}

void start_operation(CommandWriter& out, const Operation& op) {
    const auto pool = [&](code::Pool mode) {
        out.issue(Command::Pool, static_cast<uint32_t>(mode));
    };
    const auto elementwise = [&](code::Elementwise mode) {
        out.issue(Command::Elementwise, static_cast<uint32_t>(mode));
    };
    switch (op.task->kind) {
    case TaskKind::Convolution: return out.issue(Command::Conv);
    case TaskKind::Depthwise: return out.issue(Command::Depthwise);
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

} // namespace carina::ethos_u::encoder
