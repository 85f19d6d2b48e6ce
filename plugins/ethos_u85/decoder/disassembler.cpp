// A command stream as text. Each entry starts with its byte offset, as the checker reports it.
#include "ethos_u/instruments/listing.hpp"
#include "ethos_u85/decoder/stream_reader.hpp"
#include "ethos_u85/instruments.hpp"

namespace carina::ethos_u85::decoded {
namespace {

std::string scaler_text(const Scaler& scaler) {
    constexpr std::array roundings{"double",    "natural",    "double upward",
                                   "symmetric", "truncating", "downward"};
    return fmt::format(
        "x {}, {} rounding{}", text_of(Scaling(scaler)), roundings[index_of(scaler.rounding)],
        scaler.double_offset == 0 ? "" : fmt::format(" at offset {}", scaler.double_offset));
}

std::string operand_text(const KernelOperation& kernel, const Operand& operand) {
    if (operand.in_memory()) {
        return text_of(static_cast<const FeatureMap&>(operand));
    }
    return fmt::format("{} {}, zero point {}",
                       operand.is_scalar ? fmt::format("scalar {}", kernel.scalar)
                                         : fmt::format("chaining buffer {}", operand.region),
                       type_name(operand), operand.zero_point);
}

std::string shape_text(const KernelOperation& kernel) {
    if (kernel.opcode.command == Command::Resize) {
        const auto axis = [](const Sampling& s) {
            return fmt::format("{}/{} from {}", s.unit, s.step, s.offset);
        };
        return fmt::format(", rows {}, columns {}", axis(kernel.rows), axis(kernel.columns));
    }
    std::string text =
        kernel.opcode.has_window() ? text_of(static_cast<const Window&>(kernel)) : "";
    if (kernel.opcode.is(code::Conv::WeightStream)) {
        text += kernel.part_kernel_first ? ", part-kernel-first" : ", depth-first";
        text += kernel.fast_weights ? ", fast weights" : "";
        text += kernel.sparse_weights ? ", 2:4 sparse" : "";
    }
    return text;
}

std::string output_text(const KernelOperation& kernel) {
    if (kernel.keeps_accumulators) {
        return "none: the accumulators are kept";
    }
    constexpr std::array transposes{"", "WHC", "HCW", "WCH", "", "", "CHW", "CWH"};
    constexpr std::array reversals{"", ", rows reversed", ", columns reversed",
                                   ", channels reversed"};
    std::string text = scaler_text(kernel.ofm.scaler);
    if (!kernel.global_scale) {
        text.replace(0, text.find(','), "scaled by channel");
    }
    text += kernel.clamps ? fmt::format(", clamp {}..{}", kernel.clamp_min, kernel.clamp_max)
                          : ", no clamp";
    if (kernel.has_curve()) {
        text += kernel.activation == code::Activation::Tanh ? ", tanh" : ", sigmoid";
    } else if (kernel.activation != code::Activation::None) {
        text += fmt::format(", table in slot {}", kernel.table_slots().begin);
    }
    if (kernel.transpose != code::Transpose::HWC) {
        text += fmt::format(", stored as {}", transposes[index_of(kernel.transpose)]);
    }
    return text + reversals[index_of(kernel.reverse)];
}

std::string block_text(const KernelOperation& kernel) {
    constexpr std::array starts{"", " as they were kept", " from IFM2"};
    const std::string text =
        fmt::format("{}x{}x{}, micro-block {}x{}, dependency {}", kernel.block.h, kernel.block.w,
                    kernel.block.c, height_of(kernel.micro_block), width_of(kernel.micro_block),
                    kernel.block_dependency);
    return text + (kernel.opcode.has_window()
                       ? fmt::format(", {}-bit accumulators{}", kernel.accumulator_bits,
                                     starts[index_of(kernel.start)])
                       : "");
}

std::string entry(const KernelOperation& kernel) {
    std::string text = fmt::format("{}{}\n", name_of(kernel.opcode), shape_text(kernel));
    for (const auto& [name, operand] :
         {std::pair("IFM", &kernel.ifm), {"IFM2", &kernel.ifm2}, {"OFM", &kernel.ofm}}) {
        if (operand->exists()) {
            text += detail(name, operand_text(kernel, *operand));
        }
    }
    for (const Extent& stream : kernel.weights) {
        text += stream.length > 0 ? detail("weights", text_of(stream)) : "";
    }
    text += kernel.scales.length > 0 ? detail("scales", text_of(kernel.scales)) : "";
    if (!kernel.ifm.scaler.is_one() || !kernel.ifm2.scaler.is_one()) {
        text += detail("inputs", fmt::format("first {}; second {}", scaler_text(kernel.ifm.scaler),
                                             scaler_text(kernel.ifm2.scaler)));
    }
    return text + detail("output", output_text(kernel)) + detail("block", block_text(kernel));
}

std::string entry(const DmaOperation& dma) {
    const DmaOperation::Side &from = dma.source, &to = dma.destination;
    std::string text = fmt::format(
        "DMA {}, to {} at {:#x}\n", text_of(from.first),
        dma.to_tables ? "the tables" : fmt::format("region {}", to.first.region), to.first.base);
    if (!dma.is_plain()) {
        text +=
            detail("rows", fmt::format("{} in each of {} planes, strides {} and {} to {} and {}",
                                       dma.rows, dma.planes, from.row_stride, from.plane_stride,
                                       to.row_stride, to.plane_stride));
    }
    if (dma.indices.length > 0) {
        text +=
            detail(from.indexed ? "gather" : "scatter",
                   fmt::format("{}, indices up to {}", text_of(dma.indices), dma.highest_index));
    }
    return text;
}

std::string entry(const WaitOperation& wait) {
    return text_of(wait);
}

std::string entry(const BranchOperation& branch) {
    return fmt::format("BRANCH to {:#x}{}\n", branch.target,
                       branch.conditional ? ", if the last result is true" : "");
}

} // namespace

std::string disassemble(const Call& call, bool commands) {
    const Payload payload = unwrap(call);
    std::string text = heading(payload.accelerator->name, payload);
    if (commands) {
        return text + list_words(command_table, payload.stream);
    }
    Findings findings;
    StreamReader reader(payload, findings);
    while (const Operation* operation = reader.next()) {
        text += fmt::format("{:#08x}  ", operation->offset);
        text += std::visit([](const auto& what) { return entry(what); }, operation->what);
    }
    findings.refuse(Rule::BadCommand);
    return text;
}

} // namespace carina::ethos_u85::decoded
