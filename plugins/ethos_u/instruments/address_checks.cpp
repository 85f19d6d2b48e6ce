#include "ethos_u/instruments/address_checks.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace carina::ethos_u::decoded {
namespace {

constexpr int brick_alignment = 16;

/// A stride matters only along an axis that has a second element.
void check_strides(std::string_view what, const FeatureMap& map, bool may_run_backwards,
                   Findings& findings) {
    const auto check = [&](std::string_view part, int64_t stride, bool used) {
        if (!used) {
            return;
        }
        check_aligned(what, part, stride, map.bricks ? brick_alignment : map.element_bytes,
                      findings);
        if (stride == 0 || (stride < 0 && (map.bricks || !may_run_backwards))) {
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

/// The later blocks are those deeper at the same place, those to the right, and those below.
bool overwrites_what_later_blocks_read(const BlockWalk& blocks, const BytesOfPart& written,
                                       const BytesOfPart& read) {
    constexpr int64_t max_blocks = 1 << 16; // With more, the answer is taken to be yes.
    const Box all = blocks.all();
    for (int64_t index = 0; index < std::min(blocks.count(), max_blocks); ++index) {
        const Box block = blocks[index];
        const Footprint bytes = written(block);
        for (const Box& later : {Box{block.y, block.x, {block.c.end, all.c.end}},
                                 Box{block.y, {block.x.end, all.x.end}, all.c},
                                 Box{{block.y.end, all.y.end}, all.x, all.c}}) {
            if (bytes.meets(read(later))) {
                return true;
            }
        }
    }
    return blocks.count() > max_blocks;
}

} // namespace

RegionSizes region_sizes(int address_bits, const Call& call) {
    const int64_t address_space = int64_t{1} << address_bits;
    RegionSizes sizes{};
    if (!call.arena_bytes) {
        sizes.fill(address_space);
        return sizes;
    }
    sizes[region::constants] = static_cast<int64_t>(call.constants.size());
    sizes[region::arena] = std::min(*call.arena_bytes, address_space);
    sizes[region::cache] = std::min(call.cache_bytes.value_or(0), address_space);
    for (int region = region::cache + 1; region < region::count; ++region) {
        const CallRegion& given = call.regions[region::to_host(region)];
        sizes[region] = std::min(given.size_bytes, address_space);
        sizes.read_only |= given.constants.empty() ? 0 : 1U << region;
    }
    return sizes;
}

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

void check_writable(const RegionSizes& sizes, std::string_view what, int region,
                    Findings& findings) {
    if ((sizes.read_only >> region & 1) != 0) {
        findings.add(Rule::WritesConstants,
                     fmt::format("the {} is in region {}, which is usually flash", what, region));
    }
}

void check_map(const RegionSizes& sizes, std::string_view what, const FeatureMap& map,
               const Footprint& bytes, bool may_run_backwards, Findings& findings) {
    for (int tile = 0; tile < 4; ++tile) {
        if (map.uses_tile(tile)) {
            check_aligned(what, "base", map.bases[tile],
                          map.bricks ? brick_alignment : map.element_bytes, findings);
        }
    }
    check_strides(what, map, may_run_backwards, findings);
    check_bounds(sizes, what, map.region, bytes.begin(), bytes.end(), findings);
}

void check_stream(const RegionSizes& sizes, std::string_view what, const Extent& stream,
                  const Footprint& output, Findings& findings) {
    check_aligned(what, "base", stream.base, stream_alignment, findings);
    check_aligned(what, "length", stream.length, stream_alignment, findings);
    check_bounds(sizes, what, stream, findings);
    if (output.meets(stream)) {
        findings.add(Rule::Overlap, fmt::format("the OFM overwrites its own {}", what));
    }
}

void report_overlap(std::string_view what, const BlockWalk& blocks, const BytesOfPart& written,
                    const BytesOfPart& read, Findings& findings) {
    if (findings.full(Rule::Overlap)) {
        return;
    }
    if (overwrites_what_later_blocks_read(blocks, written, read)) {
        findings.add(
            Rule::Overlap,
            fmt::format("a block of the OFM overwrites bytes of the {} that a later block reads",
                        what));
    } else {
        findings.add(Rule::PartialOverlap,
                     fmt::format("the OFM overlaps the {} without lying exactly on it; that is "
                                 "safe only if each block reads before it writes",
                                 what));
    }
}

} // namespace carina::ethos_u::decoded
