#include "ethos_u55_u65/decoder/disassembler.hpp"

#include "ethos_u55_u65/decoder/stream_reader.hpp"

#include <fmt/core.h>

namespace carina::ethos_u::decoded {
namespace {

std::string heading(const Payload& payload) {
    const int64_t fast = payload.fast_memory_bytes;
    return fmt::format(
        "{}, COP{}, {}{} bytes of commands\n", payload.accelerator->name, payload.version,
        fast == 0 ? "" : fmt::format("{} bytes of fast memory, ", fast), payload.stream.size());
}

std::string detail(std::string_view label, std::string_view text) {
    return fmt::format("{:10}{:8}{}\n", "", label, text);
}

std::string text_of(const Extent& extent) {
    return fmt::format("region {} at {:#x}, {} bytes", extent.region, extent.base, extent.length);
}

std::string text_of(Scaling scaling) {
    return fmt::format("{} >> {}", scaling.multiplier, scaling.shift);
}

std::string text_of(const FeatureMap& map) {
    std::string text = fmt::format(
        "{}x{}x{} {} {}, zero point {}, region {} at {:#x}, strides y {} x {}", map.height,
        map.width, map.depth, type_name(map), map.bricks ? "NHCWB16" : "NHWC", map.zero_point,
        map.region, map.bases[0], map.stride_y, map.stride_x);
    if (map.bricks) {
        text += fmt::format(" c {}", map.stride_c);
    }
    const std::array rows{0, 0, map.height0, map.height1};
    for (int tile = 1; tile < 4; ++tile) {
        if (map.uses_tile(tile)) {
            text += fmt::format(", from ({}, {}) at {:#x}", rows[tile], tile % 2 * map.width0,
                                map.bases[tile]);
        }
    }
    return text;
}

std::string window_text(const KernelOperation& kernel) {
    const Axis &y = kernel.y, &x = kernel.x;
    std::string text = fmt::format(" {}x{}, stride {}x{}", y.taps(), x.taps(), y.stride, x.stride);
    if (y.dilation != 1 || x.dilation != 1) {
        text += fmt::format(", dilation {}x{}", y.dilation, x.dilation);
    }
    if (kernel.padded()) {
        text += fmt::format(", padding top {} left {} bottom {} right {}", y.pad_before,
                            x.pad_before, y.pad_after, x.pad_after);
    }
    if (kernel.upscale != Upscale::None) {
        text += kernel.upscale == Upscale::Nearest ? ", upscaled" : ", upscaled with zeros";
    }
    if (kernel.kind == TaskKind::Convolution) {
        text += kernel.part_kernel_first ? ", part-kernel-first" : ", depth-first";
    }
    return text;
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
    return fmt::format("{} {}\n", wait.for_dma ? "DMA_WAIT" : "KERNEL_WAIT", wait.remaining);
}

} // namespace

std::string list_operations(const Payload& payload) {
    std::string text = heading(payload);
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
    std::string text = heading(payload);
    for (size_t offset = 0; offset < payload.stream.size();) {
        const RawCommand command = command_at(payload.stream, offset);
        const char* name = command.info().name;
        text += fmt::format("{:#08x}  ", offset);
        if (name == nullptr) {
            text +=
                fmt::format("{:18} {:#010x}\n", "(no command)", word_at(payload.stream, offset));
        } else if (command.size_bytes == 8) {
            text += fmt::format("{:18} {:<5} {:#010x}\n", name, command.parameter, command.payload);
        } else {
            text += fmt::format("{:18} {}\n", name, command.parameter);
        }
        offset += command.size_bytes;
    }
    return text;
}

} // namespace carina::ethos_u::decoded
