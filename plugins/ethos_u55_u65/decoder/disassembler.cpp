#include "ethos_u55_u65/decoder/disassembler.hpp"

#include "ethos_u/instruments/listing.hpp"
#include "ethos_u55_u65/decoder/stream_reader.hpp"

#include <fmt/core.h>

namespace carina::ethos_u::decoded {
namespace {

std::string window_text(const KernelOperation& kernel) {
    const char* order = kernel.part_kernel_first ? ", part-kernel-first" : ", depth-first";
    return text_of(static_cast<const Window&>(kernel)) +
           (kernel.kind == TaskKind::Convolution ? order : "");
}

std::string operand_scaling_text(const KernelOperation& kernel) {
    if (kernel.scale_mode == code::ScaleMode::Both16) {
        return fmt::format("first x {}, second x {}", kernel.opa_scale.multiplier,
                           kernel.opb_scale);
    }
    return fmt::format("{} x {}",
                       kernel.scale_mode == code::ScaleMode::OperandA ? "first" : "second",
                       text_of(kernel.opa_scale));
}

std::string output_text(const KernelOperation& kernel) {
    constexpr std::array roundings{"double", "truncating", "natural"};
    std::string text = kernel.global_scale ? "x " + text_of(kernel.ofm_scale) + ", " : "";
    text += fmt::format("{} rounding, clamp {}..{}", roundings[index_of(kernel.rounding)],
                        kernel.clamp_min, kernel.clamp_max);
    switch (kernel.activation) {
    case code::Activation::None: return text;
    case code::Activation::Tanh: return text + ", tanh";
    case code::Activation::Sigmoid: return text + ", sigmoid";
    case code::Activation::Table: break;
    }
    return text + fmt::format(", table in slot {}", kernel.table_slot);
}

std::string block_text(const KernelOperation& kernel) {
    constexpr std::array accumulators{"32-bit", "40-bit", "float"};
    std::string text =
        fmt::format("{}x{}x{}, dependency {}, input banks to {}", kernel.block_height,
                    kernel.block_width, kernel.block_depth, kernel.block_dependency, kernel.ib_end);
    if (kernel.reads_ifm2) {
        text += fmt::format(", IFM2's from {}", kernel.ifm2_ib_start);
    } else if (!is_elementwise(kernel.kind)) {
        text += fmt::format(", {} accumulators from {}", accumulators[index_of(kernel.accumulator)],
                            kernel.ab_start);
    }
    return text;
}

std::string entry(const KernelOperation& kernel) {
    std::string text = fmt::format("{}{}{}\n", operation_name(kernel.kind),
                                   is_elementwise(kernel.kind) ? "" : window_text(kernel),
                                   kernel.swapped ? ", IFM2 first" : "");
    text += detail("IFM", text_of(kernel.ifm));
    if (kernel.reads_ifm2) {
        text += detail("IFM2", text_of(kernel.ifm2));
    } else if (kernel.scalar) {
        text += detail("IFM2", fmt::format("scalar {} {}, zero point {}", *kernel.scalar,
                                           type_name(kernel.ifm2), kernel.ifm2.zero_point));
    }
    text += detail("OFM", text_of(kernel.ofm));
    for (size_t core = 0; core < kernel.weights.size(); ++core) {
        if (kernel.weights[core].length > 0) {
            text += detail("weights", text_of(kernel.weights[core]));
            text += detail("scales", text_of(kernel.scales[core]));
        }
    }
    if (kernel.kind == TaskKind::Add || kernel.kind == TaskKind::Subtract) {
        text += detail("inputs", operand_scaling_text(kernel));
    }
    return text + detail("output", output_text(kernel)) + detail("block", block_text(kernel));
}

std::string entry(const DmaOperation& dma) {
    return fmt::format("DMA {}, to {} at {:#x}\n", text_of(dma.source),
                       dma.to_shram ? "SHRAM" : fmt::format("region {}", dma.destination.region),
                       dma.destination.base);
}

std::string entry(const WaitOperation& wait) {
    return text_of(wait);
}

} // namespace

std::string list_operations(const Payload& payload) {
    std::string text = heading(payload.accelerator->name, payload);
    Findings findings;
    StreamReader reader(payload, findings);
    while (const Operation* operation = reader.next()) {
        text += fmt::format("{:#08x}  ", operation->offset);
        text += std::visit([](const auto& what) { return entry(what); }, operation->what);
    }
    findings.refuse(Rule::BadCommand);
    return text;
}

std::string list_commands(const Payload& payload) {
    return heading(payload.accelerator->name, payload) + list_words(command_table, payload.stream);
}

} // namespace carina::ethos_u::decoded
