// The bytes that a kernel touches, as a whole and block by block.
#pragma once

#include "ethos_u/instruments/footprint.hpp"
#include "ethos_u55_u65/decoder/operation.hpp"

namespace carina::ethos_u::decoded {

/// The feature maps of a kernel.
struct KernelBytes {
    Footprint ifm, ifm2, ofm;

    KernelBytes() = default;
    explicit KernelBytes(const KernelOperation& kernel)
        : ifm(kernel.ifm, whole(kernel.ifm)),
          ifm2(kernel.reads_ifm2 ? Footprint(kernel.ifm2, whole(kernel.ifm2)) : Footprint()),
          ofm(kernel.ofm, whole(kernel.ofm)) {}
};

inline BlockWalk blocks_of(const KernelOperation& kernel) {
    return {{1, kernel.ofm.height, kernel.ofm.width, kernel.ofm.depth},
            {1, kernel.block_height, kernel.block_width, kernel.block_depth}};
}

/// The part of `input`, the kernel's IFM or IFM2, under a part of its OFM: the whole window.
inline Box box_under(const KernelOperation& kernel, const FeatureMap& input, const Box& output) {
    if (is_elementwise(kernel.kind)) {
        const auto broadcast = [](Range range, int size) {
            return size == 1 && !range.empty() ? Range{0, 1} : range;
        };
        return {broadcast(output.y, input.height), broadcast(output.x, input.width),
                broadcast(output.c, input.depth)};
    }
    return {rows_under(kernel.y, kernel.upscale, output.y),
            rows_under(kernel.x, kernel.upscale, output.x),
            sums_depth(kernel.kind) && !output.c.empty() ? Range{0, input.depth} : output.c};
}

} // namespace carina::ethos_u::decoded
