// Where one operation may read and write.
#include "ethos_u55_u65/checker/operation_rules.hpp"
#include "ethos_u55_u65/decoder/filter.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace carina::ethos_u::decoded {
namespace {

constexpr int brick_alignment = 16, dma_alignment = 16;

void check_bounds(const RegionSizes& sizes, std::string_view what, int region, int64_t begin,
                  int64_t end, Findings& findings) {
    if (begin < end && (begin < 0 || end > sizes[region])) {
        findings.add(Rule::OutsideRegion,
                     fmt::format("the {} takes bytes {}..{} of region {}, which has {}", what,
                                 begin, end, region, sizes[region]));
    }
}

void check_bounds(const RegionSizes& sizes, std::string_view what, const Extent& extent,
                  Findings& findings) {
    check_bounds(sizes, what, extent.region, extent.base, extent.base + extent.length, findings);
}

void check_aligned(std::string_view what, std::string_view part, int64_t value, int multiple,
                   Findings& findings) {
    if ((value & (multiple - 1)) != 0) [[unlikely]] {
        findings.add(Rule::Alignment, fmt::format("the {}'s {} is {}; expected a multiple of {}",
                                                  what, part, value, multiple));
    }
}

void check_writable(std::string_view what, int region, Findings& findings) {
    if (region == region::constants) {
        findings.add(Rule::WritesConstants,
                     fmt::format("the {} is in region 0, which is usually flash", what));
    }
}

/// A stride matters only along an axis that has a second element. Only an NHWC output is known to
/// run backwards.
void check_strides(std::string_view what, const FeatureMap& map, bool is_output,
                   Findings& findings) {
    const auto check = [&](std::string_view part, int64_t stride, bool used) {
        if (!used) {
            return;
        }
        check_aligned(what, part, stride, map.bricks ? brick_alignment : map.element_bytes,
                      findings);
        if (stride == 0 || (stride < 0 && (map.bricks || !is_output))) {
            findings.add(
                Rule::UnknownBehaviour,
                fmt::format("the {}'s {} is {}, which is not known to work", what, part, stride));
        }
    };
    check("y stride", map.stride_y, map.height > 1);
    check("x stride", map.stride_x, map.width > 1);
    check("brick stride", map.stride_c, map.bricks && map.depth > brick_depth);
    if (const int pixel = brick_depth * map.element_bytes; map.bricks && map.stride_x != pixel) {
        findings.add(Rule::UnknownBehaviour,
                     fmt::format("the {}'s x stride is {}; NHCWB16 is only known with {}", what,
                                 map.stride_x, pixel));
    }
}

void check_map(const RegionSizes& sizes, std::string_view what, const FeatureMap& map,
               const Footprint& bytes, bool is_output, Findings& findings) {
    for (int tile = 0; tile < 4; ++tile) {
        if (map.uses_tile(tile)) {
            check_aligned(what, "base", map.bases[tile],
                          map.bricks ? brick_alignment : map.element_bytes, findings);
        }
    }
    check_strides(what, map, is_output, findings);
    check_bounds(sizes, what, map.region, bytes.begin(), bytes.end(), findings);
}

void check_streams(const Accelerator& accelerator, const RegionSizes& sizes,
                   const KernelOperation& kernel, const Footprint& output, Findings& findings) {
    for (int core = 0; core < accelerator.cores; ++core) {
        const Extent &weights = kernel.weights[core], &scales = kernel.scales[core];
        const int channels = channels_of_core(accelerator, kernel.ofm.depth, core);
        const int scale_bytes = round_up(channels * scale_record_bytes, stream_alignment);
        if (scales.length != scale_bytes || (weights.length == 0) != (channels == 0)) {
            findings.add(Rule::StreamLength,
                         fmt::format("core {} has {} bytes of weights and {} of scales, but its {} "
                                     "channels take {} bytes of scales",
                                     core, weights.length, scales.length, channels, scale_bytes));
        }
        for (const auto& [what, stream] :
             {std::pair{"weight stream", weights}, std::pair{"scale stream", scales}}) {
            check_aligned(what, "base", stream.base, stream_alignment, findings);
            check_aligned(what, "length", stream.length, stream_alignment, findings);
            check_bounds(sizes, what, stream, findings);
            if (output.meets(stream)) {
                findings.add(Rule::Overlap, fmt::format("the OFM overwrites its own {}", what));
            }
        }
    }
}

/// Each output element lies exactly on the one input element that it is made from.
bool is_in_place(const KernelOperation& kernel, const FeatureMap& input) {
    const FeatureMap& ofm = kernel.ofm;
    const bool pointwise =
        is_elementwise(kernel.kind) || (!has_weights(kernel.kind) && kernel.y.span == 1 &&
                                        kernel.x.span == 1 && kernel.upscale == Upscale::None);
    if (!pointwise || input.height != ofm.height || input.width != ofm.width ||
        input.depth != ofm.depth || input.element_bytes != ofm.element_bytes ||
        input.bricks != ofm.bricks || (ofm.height > 1 && input.stride_y != ofm.stride_y) ||
        (ofm.width > 1 && input.stride_x != ofm.stride_x) ||
        (ofm.bricks && ofm.depth > brick_depth && input.stride_c != ofm.stride_c)) {
        return false;
    }
    // With equal strides, the two agree everywhere if they do wherever either starts a tile.
    for (const int x : {0, input.width0, ofm.width0}) {
        for (const int y : {0, input.height0, input.height1, ofm.height0, ofm.height1}) {
            if (x < ofm.width && y < ofm.height && input.address(y, x) != ofm.address(y, x)) {
                return false;
            }
        }
    }
    return true;
}

/// The later blocks are those deeper at the same place, those to the right, and those below.
bool overwrites_what_later_blocks_read(const KernelOperation& kernel, const FeatureMap& input) {
    constexpr int64_t max_blocks = 1 << 16; // With more, the answer is taken to be yes.
    const BlockOrder blocks(kernel);
    const Box all = whole(kernel.ofm);
    for (int64_t index = 0; index < std::min(blocks.count(), max_blocks); ++index) {
        const Box block = blocks[index];
        const Footprint written(kernel.ofm, block);
        for (const Box& later : {Box{block.y, block.x, {block.c.end, all.c.end}},
                                 Box{block.y, {block.x.end, all.x.end}, all.c},
                                 Box{{block.y.end, all.y.end}, all.x, all.c}}) {
            if (written.meets(Footprint(input, box_under(kernel, input, later)))) {
                return true;
            }
        }
    }
    return blocks.count() > max_blocks;
}

void check_overlap(const KernelOperation& kernel, const Footprint& output, std::string_view what,
                   const FeatureMap& input, const Footprint& bytes, Findings& findings) {
    if (!output.meets(bytes) || is_in_place(kernel, input) || findings.full(Rule::Overlap)) {
        return;
    }
    if (overwrites_what_later_blocks_read(kernel, input)) {
        findings.add(Rule::Overlap, fmt::format("a block of the OFM overwrites bytes of the {} "
                                                "that a later block reads",
                                                what));
    } else {
        findings.add(Rule::PartialOverlap,
                     fmt::format("the OFM overlaps the {} without lying exactly on it; that is "
                                 "safe only if each block reads before it writes",
                                 what));
    }
}

void check_table_destination(const Accelerator& accelerator, const Extent& to, Findings& findings) {
    const int begin = accelerator.table_bank() * shram::bank_bytes;
    const int end = accelerator.banks * shram::bank_bytes;
    if (to.base < begin || to.base + to.length > end) {
        findings.add(Rule::OutsideRegion,
                     fmt::format("the DMA writes bytes {}..{} of SHRAM; tables lie in {}..{}",
                                 to.base, to.base + to.length, begin, end));
    }
    if (const int all = (1 << accelerator.cores) - 1; (to.region & all) != all || to.region > 3) {
        findings.add(Rule::FieldRange,
                     fmt::format("the DMA's mask of cores is {}; expected 3", to.region));
    }
}

} // namespace

RegionSizes region_sizes(const Accelerator& accelerator, const Call& call) {
    const int64_t address_space = int64_t{1} << accelerator.address_bits;
    RegionSizes sizes{};
    if (!call.arena_bytes) {
        sizes.fill(address_space);
        return sizes;
    }
    sizes[region::constants] = static_cast<int64_t>(call.constants.size());
    sizes[region::arena] = std::min(*call.arena_bytes, address_space);
    sizes[region::cache] = std::min(call.cache_bytes.value_or(0), address_space);
    return sizes;
}

void check_addresses(const Accelerator& accelerator, const RegionSizes& sizes,
                     const KernelOperation& kernel, const KernelBytes& bytes, Findings& findings) {
    check_map(sizes, "IFM", kernel.ifm, bytes.ifm, false, findings);
    check_map(sizes, "OFM", kernel.ofm, bytes.ofm, true, findings);
    check_writable("OFM", kernel.ofm.region, findings);
    if (folds_over_itself(kernel.ofm)) {
        findings.add(Rule::Overlap, "two elements of the OFM share a byte");
    }
    check_overlap(kernel, bytes.ofm, "IFM", kernel.ifm, bytes.ifm, findings);
    if (kernel.reads_ifm2) {
        check_map(sizes, "IFM2", kernel.ifm2, bytes.ifm2, false, findings);
        check_overlap(kernel, bytes.ofm, "IFM2", kernel.ifm2, bytes.ifm2, findings);
    }
    if (has_weights(kernel.kind)) {
        check_streams(accelerator, sizes, kernel, bytes.ofm, findings);
    }
}

void check_addresses(const Accelerator& accelerator, const RegionSizes& sizes,
                     const DmaOperation& dma, Findings& findings) {
    if (dma.source.length == 0) {
        findings.add(Rule::UnknownBehaviour, "a DMA of no bytes is not known to work");
    }
    if (accelerator.aligned_transfers) {
        check_aligned("DMA", "source", dma.source.base, dma_alignment, findings);
    }
    if (accelerator.aligned_transfers || dma.to_shram) {
        check_aligned("DMA", "destination", dma.destination.base, dma_alignment, findings);
        check_aligned("DMA", "length", dma.destination.length, dma_alignment, findings);
    }
    check_bounds(sizes, "DMA's source", dma.source, findings);
    if (dma.to_shram) {
        check_table_destination(accelerator, dma.destination, findings);
        return;
    }
    check_bounds(sizes, "DMA's destination", dma.destination, findings);
    check_writable("DMA's destination", dma.destination.region, findings);
    if (meet(dma.source, dma.destination)) {
        findings.add(Rule::Overlap, "the DMA's source and destination overlap");
    }
}

} // namespace carina::ethos_u::decoded
