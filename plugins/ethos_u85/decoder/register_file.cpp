#include "ethos_u85/decoder/register_file.hpp"

#include "ethos_u85/job_data.hpp"

namespace carina::ethos_u85::decoded {

const std::array<RegisterFile::Input, 2> RegisterFile::inputs{
    Input{Command::IfmPrecision, Command::IfmZeroPoint, Command::IfmBroadcast,
          LongCommand::IfmScale, ifm_tiles},
    Input{Command::Ifm2Precision, Command::Ifm2ZeroPoint, Command::Ifm2Broadcast,
          LongCommand::Ifm2Scale, ifm2_tiles}};

RegisterFile::RegisterFile(const Accelerator& accelerator, Findings& findings)
    : Registers(command_table, address_bits, findings), accelerator_(accelerator) {}

Scaler RegisterFile::scaler(LongCommand command) {
    const uint64_t value = raw(command);
    const auto bits = static_cast<uint32_t>(value >> 32);
    return {{static_cast<uint32_t>(value), static_cast<int>(field::scale_shift.get(bits))},
            choice(field::scale_rounding.get(bits), code::Rounding::Down, "rounding"),
            static_cast<int>(choice(field::scale_double_offset.get(bits), 30U, "rounding offset"))};
}

code::Storage RegisterFile::storage(uint32_t value) {
    if (value == index_of(code::Storage::Tiles3x1)) {
        report_undefined("storage", value);
    }
    return static_cast<code::Storage>(value);
}

void RegisterFile::read_accumulators(KernelOperation& kernel) {
    const uint32_t bits = get(Command::AccFormat);
    kernel.accumulator_bits = field::accumulator_48.get(bits) != 0 ? 48 : 32;
    kernel.start =
        choice(field::accumulator_start.get(bits), code::Start::Ifm2, "accumulator input");
    kernel.keeps_accumulators = field::accumulator_keep.get(bits) != 0;
    kernel.micro_block = choice(field::micro_block.get(bits), MicroBlock::M4x4, "micro-block");
    if (accelerator_.depth_of(kernel.micro_block) == 0) {
        report_undefined("on this size, micro-block", field::micro_block.get(bits));
    }
}

void RegisterFile::read_activation(KernelOperation& kernel) {
    const uint32_t bits = get(Command::Activation);
    const uint32_t function = field::activation_function.get(bits);
    if (function == 2 || function == 3 || function == 6) {
        report_undefined("activation function", function);
    }
    kernel.activation = choice(function, code::Activation::Sigmoid, "activation function");
    kernel.table_number = static_cast<int>(field::activation_table.get(bits));
    kernel.clamps = field::activation_no_clamp.get(bits) == 0;
    const bool is_signed = kernel.clamped_type().is_signed;
    kernel.ofm.zero_point = sixteen_bits(Command::OfmZeroPoint, is_signed);
    kernel.clamp_min = sixteen_bits(Command::ActivationMin, is_signed);
    kernel.clamp_max = sixteen_bits(Command::ActivationMax, is_signed);
}

void RegisterFile::read_output(KernelOperation& kernel) {
    Operand& ofm = kernel.ofm;
    const uint32_t bits = get(Command::OfmPrecision);
    ofm.is_signed = field::ofm_signed.get(bits) != 0;
    ofm.element_bytes = 1 << field::ofm_size.get(bits);
    ofm.bricks = field::ofm_bricks.get(bits) != 0;
    ofm.storage = storage(field::ofm_storage.get(bits));
    ofm.scaler = scaler(LongCommand::OfmScale);
    kernel.global_scale = field::ofm_global_scale.get(bits) != 0;
    kernel.reverse = static_cast<code::Reverse>(field::ofm_reverse.get(bits));
    const uint32_t transpose = field::ofm_transpose.get(bits);
    if (transpose == 4 || transpose == 5) {
        report_undefined("transposition", transpose);
    }
    kernel.transpose = static_cast<code::Transpose>(transpose);

    const std::array size{number(Command::OfmHeightM1) + 1, number(Command::OfmWidthM1) + 1,
                          number(Command::OfmDepthM1) + 1};
    const std::array<int, 3> axes = stored_axes(kernel.transpose);
    kernel.size = {1, size[0], size[1], size[2]};
    ofm.height = size[axes[0]];
    ofm.width = size[axes[1]];
    ofm.depth = size[axes[2]];
    kernel.block = {1, number(Command::OfmBlockHeightM1) + 1, number(Command::OfmBlockWidthM1) + 1,
                    number(Command::OfmBlockDepthM1) + 1};
    if (ofm.in_memory()) {
        read_tiles(ofm_tiles, ofm);
    } else if (ofm.is_chained()) {
        ofm.region = number(Command::OfmRegion);
    }
}

void RegisterFile::read_input(const Input& registers, const Shape4& size, Operand& operand) {
    const uint32_t bits = get(registers.precision);
    operand.is_signed = field::ifm_signed.get(bits) != 0;
    operand.element_bytes = 1 << field::ifm_size.get(bits);
    operand.bricks = field::ifm_bricks.get(bits) != 0;
    operand.storage = storage(field::ifm_storage.get(bits));
    operand.zero_point = sixteen_bits(registers.zero_point, operand.is_signed);
    operand.height = size.h;
    operand.width = size.w;
    operand.depth = size.c;
    if (operand.in_memory()) {
        read_tiles(registers.tiles, operand);
    } else if (operand.is_chained()) {
        operand.region = number(registers.tiles.region);
    }
}

void RegisterFile::read_operands(KernelOperation& kernel) {
    for (size_t index = 0; index < (kernel.opcode.is_binary() ? 2 : 1); ++index) {
        Operand& operand = index == 0 ? kernel.ifm : kernel.ifm2;
        const uint32_t bits = get(inputs[index].broadcast);
        operand.is_scalar = field::broadcast_scalar.get(bits) != 0;
        const auto size = [&](Field broadcast, int whole) {
            return operand.is_scalar || broadcast.get(bits) != 0 ? 1 : whole;
        };
        read_input(inputs[index],
                   {1, size(field::broadcast_height, kernel.size.h),
                    size(field::broadcast_width, kernel.size.w),
                    size(field::broadcast_depth, kernel.size.c)},
                   operand);
        operand.scaler = scaler(inputs[index].scale);
        if (operand.is_scalar != (operand.storage == code::Storage::None)) {
            report_undefined("with this storage, broadcast", bits);
        } else if (operand.is_scalar) {
            const auto word = static_cast<uint32_t>(raw(LongCommand::OpScalar));
            kernel.scalar = operand.is_signed ? int64_t{static_cast<int32_t>(word)} : word;
        }
    }
    if (kernel.opcode.is(code::Elementwise::LeakyRelu)) {
        kernel.ifm2.scaler = scaler(LongCommand::Ifm2Scale);
    }
    if (!kernel.opcode.is_binary() && get(Command::Ifm2Broadcast) != 0) {
        findings_.add(Rule::FieldRange, "a unary operation needs IFM2_BROADCAST 0");
    }
}

void RegisterFile::read_windowed(KernelOperation& kernel) {
    read_window(kernel);
    const int depth = kernel.opcode.sums_depth() ? number(Command::IfmDepthM1) + 1 : kernel.size.c;
    read_input(inputs[0], {.c = depth}, kernel.ifm);
    imply_input_size(kernel, kernel.size.h, kernel.size.w, kernel.ifm);
    if (kernel.opcode.is(code::Pool::None)) {
        kernel.ifm.storage = code::Storage::None;
    }
    if (kernel.opcode.is(code::Conv::Ifm2Weights)) {
        read_input(inputs[1], {1, 1, kernel.size.c, depth}, kernel.ifm2);
    } else if (kernel.start == code::Start::Ifm2) {
        read_input(inputs[1], kernel.size, kernel.ifm2);
    }
    read_streams(kernel);
}

void RegisterFile::read_resize(KernelOperation& kernel) {
    const auto sampling = [&](Command unit, Command offset, LongCommand step, Command last) {
        const uint64_t steps = raw(step);
        const auto quotients = static_cast<uint32_t>(steps >> 32),
                   remainders = static_cast<uint32_t>(steps);
        const auto value = [](Field part, uint32_t word) {
            return static_cast<int>(part.get(word));
        };
        Sampling axis{.unit = number(unit) + 1,
                      .offset = static_cast<int16_t>(get(offset) << 4) >> 4,
                      .last = number(last),
                      .step_remainder = value(field::step_remainder, remainders),
                      .block_quotient = value(field::block_step_quotient, quotients),
                      .block_remainder = value(field::block_step_remainder, remainders)};
        axis.step = value(field::step_quotient, quotients) * axis.unit + axis.step_remainder;
        return axis;
    };
    kernel.rows = sampling(Command::ResizeYScaleNM1, Command::ResizeYOffset,
                           LongCommand::ResizeYStep, Command::KernelHeightM1);
    kernel.columns = sampling(Command::ResizeXScaleNM1, Command::ResizeXOffset,
                              LongCommand::ResizeXStep, Command::KernelWidthM1);
    const auto reached = [](const Sampling& axis, int outputs) {
        return std::min(std::max(axis.source(outputs - 1), 0) + 1, axis.last) + 1;
    };
    read_input(inputs[0],
               {1, reached(kernel.rows, kernel.size.h), reached(kernel.columns, kernel.size.w),
                kernel.size.c},
               kernel.ifm);
    for (const Command unused : {Command::IfmPadTop, Command::IfmPadLeft, Command::IfmPadBottom,
                                 Command::IfmPadRight, Command::Ifm2ZeroPoint}) {
        if (get(unused) != 0) {
            findings_.add(Rule::FieldRange,
                          fmt::format("RESIZE needs {} 0", command_table[index_of(unused)].name));
        }
    }
}

void RegisterFile::read_streams(KernelOperation& kernel) {
    const auto stream = [&](Command region, LongCommand base) {
        const int64_t length = address(base, 1);
        return Extent{number(region), length == 0 ? 0 : address(base), length};
    };
    if (kernel.opcode.command != Command::Pool) {
        const uint32_t format = get(Command::WeightFormat);
        kernel.fast_weights = field::weights_fast.get(format) != 0;
        kernel.sparse_weights = field::weights_sparse.get(format) != 0;
    }
    constexpr std::array bases{LongCommand::WeightBase, LongCommand::Weight1Base,
                               LongCommand::Weight2Base, LongCommand::Weight3Base};
    for (int decoder = 0; decoder < accelerator_.weight_decoders && kernel.opcode.has_weights();
         ++decoder) {
        kernel.weights[decoder] = stream(Command::WeightRegion, bases[decoder]);
    }
    if (kernel.reads_scales()) {
        kernel.scales = stream(Command::ScaleRegion, LongCommand::ScaleBase);
    }
}

void RegisterFile::lose_to_chain() {
    lose(Command::OfmPrecision);
    for (const auto& [precision, zero_point, broadcast, scale, tiles] : inputs) {
        for (const Command reg :
             {precision, zero_point, tiles.region, tiles.width0, tiles.height0, tiles.height1}) {
            lose(reg);
        }
        for (int after = 0; after < 7; ++after) { // Four bases, and three strides.
            lose(tiles.base0, after);
        }
    }
}

bool RegisterFile::read_kernel(Opcode opcode, KernelOperation& kernel) {
    defined_ = true;
    kernel.opcode = opcode;
    read_accumulators(kernel);
    read_output(kernel);
    read_activation(kernel);
    static_assert(index_of(Upscale::Zeros) == index_of(code::Upscale::Zeros));
    kernel.upscale = choice(get(Command::IfmUpscale), Upscale::Zeros, "upscaling mode");
    if (opcode.has_window()) {
        read_windowed(kernel);
    } else if (opcode.is_elementwise()) {
        read_operands(kernel);
    } else {
        read_resize(kernel);
    }
    kernel.block_dependency = number(Command::BlockDep);
    if (kernel.ofm.is_chained() || kernel.ifm.is_chained() || kernel.ifm2.is_chained()) {
        lose_to_chain();
    }
    return defined_;
}

bool RegisterFile::read_dma(DmaOperation& dma) {
    defined_ = true;
    const uint32_t from = get(Command::DmaSourceRegion), to = get(Command::DmaDestinationRegion);
    const uint32_t dimensions = 1 + choice(field::dma_dimensions.get(from), 2U, "DMA mode");
    const auto side = [&](uint32_t bits, LongCommand base, LongCommand stride0) {
        const bool indexed = field::dma_indexed.get(bits) != 0;
        return DmaOperation::Side{{static_cast<int>(field::dma_region.get(bits)), address(base),
                                   address(LongCommand::DmaLength)},
                                  dimensions > 1 || indexed ? address(stride0) : 0,
                                  dimensions > 2 ? address(stride0, 1) : 0,
                                  indexed};
    };
    dma.source = side(from, LongCommand::DmaSource, LongCommand::DmaSourceStride0);
    dma.destination = side(to, LongCommand::DmaDestination, LongCommand::DmaDestinationStride0);
    dma.to_tables = field::dma_internal.get(to) != 0;
    dma.rows = dimensions > 1 ? number(Command::DmaSize0) : 1;
    dma.planes = dimensions > 2 ? number(Command::DmaSize1) : 1;
    if (dma.source.indexed || dma.destination.indexed) {
        dma.indices = {number(Command::DmaIndexRegion), address(LongCommand::DmaIndex),
                       int64_t{4} * dma.rows};
        dma.highest_index = address(LongCommand::DmaIndexMax);
        dma.index_skip = dimensions > 2 ? address(LongCommand::DmaIndexSkip1) : 0;
    }
    // No region is as large, and it keeps every product of a size and a stride within 63 bits.
    if (dma.highest_index > INT32_MAX ||
        std::max(dma.source.row_stride, dma.destination.row_stride) > INT32_MAX) {
        findings_.add(Rule::BadCommand, "the DMA's stride or highest index has more than 31 bits");
        return false;
    }
    return defined_;
}

} // namespace carina::ethos_u85::decoded
