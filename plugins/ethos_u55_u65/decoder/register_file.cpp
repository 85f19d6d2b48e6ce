#include "ethos_u55_u65/decoder/register_file.hpp"

#include <fmt/core.h>

namespace carina::ethos_u::decoded {

RegisterFile::RegisterFile(const Accelerator& accelerator, Findings& findings)
    : Registers(command_table, accelerator.address_bits, findings), accelerator_(accelerator) {}

Scaling RegisterFile::scaling(LongCommand command) {
    const uint64_t value = raw(command);
    return {static_cast<uint32_t>(value), static_cast<int>(value >> 32)};
}

void RegisterFile::read_input_type(Command precision, Command zero_point, FeatureMap& map) {
    const uint32_t bits = get(precision);
    map.is_signed = field::ifm_signed.get(bits) != 0;
    map.element_bytes =
        1 << index_of(choice(field::ifm_size.get(bits), code::Size::Bits32, "input size"));
    map.bricks = field::ifm_bricks.get(bits) != 0;
    map.zero_point = sixteen_bits(zero_point, map.is_signed);
}

void RegisterFile::read_output(KernelOperation& kernel) {
    FeatureMap& ofm = kernel.ofm;
    const uint32_t bits = get(Command::OfmPrecision);
    ofm.is_signed = field::ofm_signed.get(bits) != 0;
    ofm.element_bytes =
        1 << index_of(choice(field::ofm_size.get(bits), code::Size::Bits32, "output size"));
    ofm.bricks = field::ofm_bricks.get(bits) != 0;
    ofm.zero_point = sixteen_bits(Command::OfmZeroPoint, ofm.is_signed);
    ofm.height = number(Command::OfmHeightM1) + 1;
    ofm.width = number(Command::OfmWidthM1) + 1;
    ofm.depth = number(Command::OfmDepthM1) + 1;
    read_tiles(ofm_tiles, ofm);
    kernel.global_scale = field::ofm_global_scale.get(bits) != 0;
    kernel.rounding = choice(field::ofm_rounding.get(bits), code::Rounding::Natural, "rounding");
    kernel.block_height = number(Command::OfmBlockHeightM1) + 1;
    kernel.block_width = number(Command::OfmBlockWidthM1) + 1;
    kernel.block_depth = number(Command::OfmBlockDepthM1) + 1;
}

void RegisterFile::read_activation(KernelOperation& kernel) {
    using code::Activation, code::Clip;
    const uint32_t bits = get(Command::Activation);
    const uint32_t function = field::activation_function.get(bits);
    kernel.activation = static_cast<Activation>(function);
    if (const uint32_t slot = function - index_of(Activation::Table); slot < table_slot_count) {
        kernel.activation = Activation::Table;
        kernel.table_slot = static_cast<int>(slot);
    } else if (kernel.activation != Activation::None && kernel.activation != Activation::Tanh &&
               kernel.activation != Activation::Sigmoid) {
        report_undefined("activation function", function);
    }
    kernel.clip = static_cast<Clip>(field::activation_clip.get(bits));
    if (kernel.clip != Clip::AsOfm && kernel.clip != Clip::UInt8 && kernel.clip != Clip::Int8 &&
        kernel.clip != Clip::Int16) {
        report_undefined("clip range", field::activation_clip.get(bits));
    }
    kernel.clamp_min = sixteen_bits(Command::ActivationMin, kernel.ofm.is_signed);
    kernel.clamp_max = sixteen_bits(Command::ActivationMax, kernel.ofm.is_signed);
}

void RegisterFile::read_input(KernelOperation& kernel) {
    FeatureMap& ifm = kernel.ifm;
    read_input_type(Command::IfmPrecision, Command::IfmZeroPoint, ifm);
    read_tiles(ifm_tiles, ifm);
    static_assert(index_of(Upscale::Zeros) == index_of(code::Upscale::Zeros));
    kernel.upscale = choice(get(Command::IfmUpscale), Upscale::Zeros, "upscaling mode");
    imply_input_size(kernel, kernel.ofm.height, kernel.ofm.width, ifm);
    ifm.depth = number(Command::IfmDepthM1) + 1;
}

void RegisterFile::read_second_input(KernelOperation& kernel) {
    FeatureMap& ifm2 = kernel.ifm2;
    read_input_type(Command::Ifm2Precision, Command::Ifm2ZeroPoint, ifm2);
    const uint32_t bits = get(Command::Ifm2Broadcast);
    kernel.swapped = field::ifm2_is_first.get(bits) != 0;
    if (field::ifm2_is_scalar.get(bits) != 0) {
        kernel.scalar = sixteen_bits(Command::Ifm2Scalar, ifm2.is_signed);
        return;
    }
    kernel.reads_ifm2 = true;
    ifm2.height = field::broadcast_height.get(bits) != 0 ? 1 : kernel.ofm.height;
    ifm2.width = field::broadcast_width.get(bits) != 0 ? 1 : kernel.ofm.width;
    ifm2.depth = field::broadcast_depth.get(bits) != 0 ? 1 : kernel.ofm.depth;
    read_tiles(ifm2_tiles, ifm2);
    kernel.ifm2_ib_start = number(Command::Ifm2IbStart);
}

void RegisterFile::read_scaling(KernelOperation& kernel) {
    if (kernel.global_scale || is_elementwise(kernel.kind)) {
        kernel.ofm_scale = scaling(LongCommand::OfmScale);
    }
    if (kernel.kind == TaskKind::Add || kernel.kind == TaskKind::Subtract) {
        const uint32_t bits = get(Command::IfmPrecision);
        kernel.scale_mode =
            choice(field::ifm_scale_mode.get(bits), code::ScaleMode::OperandB, "scaling mode");
        kernel.operand_rounding =
            choice(field::ifm_rounding.get(bits), code::Rounding::Natural, "operand rounding");
        kernel.opa_scale = scaling(LongCommand::OpaScale);
        kernel.opb_scale = scaling(LongCommand::OpbScale).multiplier;
    }
}

void RegisterFile::read_streams(KernelOperation& kernel) {
    const auto stream = [&](Command region, LongCommand base, LongCommand length) {
        // A core without a channel has no streams, and so no bases.
        const int64_t bytes = address(length);
        return Extent{number(region), bytes == 0 ? 0 : address(base), bytes};
    };
    kernel.weights[0] =
        stream(Command::WeightRegion, LongCommand::WeightBase, LongCommand::WeightLength);
    kernel.scales[0] =
        stream(Command::ScaleRegion, LongCommand::ScaleBase, LongCommand::ScaleLength);
    if (accelerator_.cores == 2) {
        kernel.weights[1] =
            stream(Command::WeightRegion, LongCommand::Weight1Base, LongCommand::Weight1Length);
        kernel.scales[1] =
            stream(Command::ScaleRegion, LongCommand::Scale1Base, LongCommand::Scale1Length);
    }
}

void RegisterFile::check_cores() {
    if (accelerator_.has_parallel_mode && number(Command::ParallelMode) + 1 != accelerator_.cores) {
        findings_.add(Rule::FieldRange,
                      fmt::format("PARALLEL_MODE is {}; an {} needs {}", get(Command::ParallelMode),
                                  accelerator_.name, accelerator_.cores - 1));
    }
}

bool RegisterFile::read_kernel(TaskKind kind, KernelOperation& kernel) {
    defined_ = true;
    kernel.kind = kind;
    read_output(kernel);
    read_activation(kernel);
    if (!is_elementwise(kind)) {
        read_window(kernel);
    } else if (has_two_operands(kind)) {
        read_second_input(kernel);
    }
    read_input(kernel);
    read_scaling(kernel);
    if (has_weights(kind)) {
        read_streams(kernel);
    }
    kernel.accumulator =
        choice(get(Command::AccFormat), code::Accumulator::Float16, "accumulator format");
    kernel.ib_end = number(Command::IfmIbEnd);
    kernel.ab_start = number(Command::AbStart);
    kernel.block_dependency = number(Command::BlockDep);
    check_cores();
    return defined_;
}

bool RegisterFile::read_dma(DmaOperation& dma) {
    const uint32_t from = get(Command::DmaSourceRegion), to = get(Command::DmaDestinationRegion);
    const int64_t length = address(LongCommand::DmaLength);
    dma.source = {static_cast<int>(field::dma_region.get(from)), address(LongCommand::DmaSource),
                  length};
    dma.destination = {static_cast<int>(field::dma_region.get(to)),
                       address(LongCommand::DmaDestination), length};
    dma.to_shram = field::dma_internal.get(to) != 0;
    check_cores();
    if (field::dma_dimensions.get(from | to) != 0) {
        findings_.add(Rule::BadCommand, "the DMA is strided, and only a 1-D one is known to work");
        return false;
    }
    return true;
}

} // namespace carina::ethos_u::decoded
