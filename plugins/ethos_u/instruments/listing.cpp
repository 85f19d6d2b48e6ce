#include "ethos_u/instruments/listing.hpp"

#include <fmt/core.h>

namespace carina::ethos_u::decoded {

std::string heading(std::string_view accelerator, const Wrapping& wrapping) {
    const int64_t fast = wrapping.fast_memory_bytes;
    return fmt::format("{}, COP{}, {}{} bytes of commands\n", accelerator, wrapping.version,
                       fast == 0 ? "" : fmt::format("{} bytes of fast memory, ", fast),
                       wrapping.stream.size());
}

std::string list_words(const CommandTable& table, std::span<const uint8_t> stream) {
    std::string text;
    for (size_t offset = 0; offset < stream.size();) {
        const RawCommand command = command_at(table, stream, offset);
        const char* name = table[command.index].name;
        text += fmt::format("{:#08x}  ", offset);
        if (name == nullptr) {
            text += fmt::format("{:18} {:#010x}\n", "(no command)", word_at(stream, offset));
        } else if (command.size_bytes == 8) {
            text += fmt::format("{:18} {:<5} {:#010x}\n", name, command.parameter, command.payload);
        } else {
            text += fmt::format("{:18} {}\n", name, command.parameter);
        }
        offset += command.size_bytes;
    }
    return text;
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

std::string text_of(const Window& window) {
    const Axis &y = window.y, &x = window.x;
    std::string text = fmt::format(" {}x{}, stride {}x{}", y.taps(), x.taps(), y.stride, x.stride);
    if (y.dilation != 1 || x.dilation != 1) {
        text += fmt::format(", dilation {}x{}", y.dilation, x.dilation);
    }
    if (window.padded()) {
        text += fmt::format(", padding top {} left {} bottom {} right {}", y.pad_before,
                            x.pad_before, y.pad_after, x.pad_after);
    }
    if (window.upscale != Upscale::None) {
        text += window.upscale == Upscale::Nearest ? ", upscaled" : ", upscaled with zeros";
    }
    return text;
}

std::string text_of(const WaitOperation& wait) {
    return fmt::format("{} {}\n", wait.for_dma ? "DMA_WAIT" : "KERNEL_WAIT", wait.remaining);
}

} // namespace carina::ethos_u::decoded
