#include "ethos_u/instruments/footprint.hpp"

#include <algorithm>

namespace carina::ethos_u::decoded {
namespace {

using Repeat = Lattice::Repeat;

/// The lattice with positive strides and as few repeats as can describe it.
Lattice simplified(int64_t begin, int64_t run, Repeat outer, Repeat inner) {
    for (Repeat* repeat : {&outer, &inner}) {
        if (repeat->count == 1 || repeat->stride == 0) {
            *repeat = {};
        } else if (repeat->stride < 0) {
            begin += (repeat->count - 1) * repeat->stride;
            repeat->stride = -repeat->stride;
        }
    }
    if (outer.stride < inner.stride) {
        std::swap(outer, inner);
    }
    if (inner.stride <= run) {
        run += (inner.count - 1) * inner.stride;
        inner = {};
        if (outer.stride <= run) {
            run += (outer.count - 1) * outer.stride;
            outer = {};
        }
    } else if (outer.stride == inner.count * inner.stride) {
        outer = {outer.count * inner.count, inner.stride};
        inner = {};
    }
    return {begin, run, outer, inner};
}

int64_t divide_down(int64_t a, int64_t b) {
    return a / b - (a % b < 0 ? 1 : 0);
}

/// Takes the lattice with the larger stride apart, and tries only those of its parts that lie
/// within the other's bounds. With equal strides only the difference of the two indices matters,
/// so two views of one tensor take a few steps whatever their size.
bool lattices_meet(const Lattice& a, const Lattice& b, int64_t& steps_left) {
    if (a.end() <= b.begin || b.end() <= a.begin) {
        return false;
    }
    if (a.outer.stride < b.outer.stride) {
        return lattices_meet(b, a, steps_left);
    }
    const int64_t stride = a.outer.stride;
    if (stride == 0 || --steps_left < 0) {
        return true;
    }
    const bool alike = stride == b.outer.stride;
    const Lattice other = alike ? Lattice{b.begin, b.run, b.inner, {}} : b;
    Lattice part{a.begin, a.run, a.inner, {}};
    const int64_t first =
        std::max(alike ? 1 - b.outer.count : 0, divide_down(other.begin - part.end(), stride) + 1);
    const int64_t last =
        std::min(a.outer.count - 1, divide_down(other.end() - 1 - part.begin, stride));
    for (int64_t index = first; index <= last; ++index) {
        part.begin = a.begin + index * stride;
        if (lattices_meet(part, other, steps_left)) {
            return true;
        }
    }
    return false;
}

/// The part of `range` before `split`, or the part from there on, counted from there.
Range side_of(Range range, int split, bool second) {
    return second ? Range{std::max(range.begin - split, 0), range.end - split}
                  : Range{range.begin, std::min(range.end, split)};
}

/// Rows differ only by a shift, and so do columns and bricks, so it is enough to compare the first
/// of each with the rest.
bool tile_folds(const FeatureMap& map, const Box& tile) {
    const auto first_meets_rest = [&](Box first, Range Box::*axis, int size) {
        Box rest = first;
        (first.*axis).end = (rest.*axis).begin += size;
        return !(rest.*axis).empty() && Footprint(map, first).meets(Footprint(map, rest));
    };
    const Box row{{tile.y.begin, tile.y.begin + 1}, tile.x, tile.c};
    return first_meets_rest(tile, &Box::y, 1) ||
           (map.bricks ? first_meets_rest(row, &Box::c, brick_depth)
                       : first_meets_rest(row, &Box::x, 1));
}

/// The usual map: one tile whose rows, and the pixels or bricks in them, follow one another.
bool is_orderly(const FeatureMap& map) {
    const int64_t run =
        int64_t{map.bricks ? map.width * brick_depth : map.depth} * map.element_bytes;
    const int64_t count = map.bricks ? divide_up(map.depth, brick_depth) : map.width;
    const int64_t stride = count == 1 ? run : map.bricks ? map.stride_c : map.stride_x;
    return !map.uses_tile(1) && !map.uses_tile(2) && stride >= run &&
           (map.height == 1 || map.stride_y >= (count - 1) * stride + run);
}

} // namespace

Footprint::Footprint(const Extent& extent) : region_(extent.region) {
    if (extent.length > 0) {
        add({extent.base, extent.length, {}, {}});
    }
}

Footprint::Footprint(const Extent& first, Repeat rows, Repeat planes) : region_(first.region) {
    if (first.length > 0 && rows.count > 0 && planes.count > 0) {
        add(simplified(first.base, first.length, planes, rows));
    }
}

Footprint::Footprint(const FeatureMap& map, const Box& box) : region_(map.region) {
    for (int right = 0; right < 2 && !box.c.empty(); ++right) {
        const Range x = side_of(box.x, map.width0, right == 1);
        for (int below = 0; below < 2 && !x.empty(); ++below) {
            const Range y = side_of(box.y, right == 1 ? map.height1 : map.height0, below == 1);
            if (!y.empty()) {
                add_tile(map, map.bases[right + 2 * below], {y, x, box.c});
            }
        }
    }
}

void Footprint::add_tile(const FeatureMap& map, int64_t base, const Box& box) {
    const int64_t row = base + box.y.begin * map.stride_y, element = map.element_bytes;
    const Repeat rows{box.y.size(), map.stride_y};
    if (map.bricks) {
        const Range bricks{box.c.begin / brick_depth, divide_up(box.c.end, brick_depth)};
        const int64_t pixel = brick_depth * element;
        add(simplified(row + box.x.begin * pixel + bricks.begin * map.stride_c,
                       box.x.size() * pixel, rows, {bricks.size(), map.stride_c}));
    } else {
        add(simplified(row + box.x.begin * map.stride_x + box.c.begin * element,
                       box.c.size() * element, rows, {box.x.size(), map.stride_x}));
    }
}

void Footprint::add(const Lattice& lattice) {
    begin_ = empty() ? lattice.begin : std::min(begin_, lattice.begin);
    end_ = empty() ? lattice.end() : std::max(end_, lattice.end());
    lattices_[count_++] = lattice;
}

bool Footprint::shares_a_byte(const Footprint& other) const {
    // Only strides that fold a map over itself can use these up; such maps are taken to meet.
    int64_t steps_left = int64_t{1} << 22;
    for (const Lattice& a : lattices()) {
        for (const Lattice& b : other.lattices()) {
            if (lattices_meet(a, b, steps_left)) {
                return true;
            }
        }
    }
    return false;
}

bool folds_over_itself(const FeatureMap& map) {
    if (is_orderly(map)) {
        return false;
    }
    std::array<Footprint, 4> tiles;
    for (int tile = 0; tile < 4; ++tile) {
        if (!map.uses_tile(tile)) {
            continue;
        }
        const int top = std::min(tile % 2 == 1 ? map.height1 : map.height0, map.height);
        const int left = std::min(map.width0, map.width);
        const Box box{tile < 2 ? Range{0, top} : Range{top, map.height},
                      tile % 2 == 0 ? Range{0, left} : Range{left, map.width},
                      {0, map.depth}};
        const Footprint bytes(map, box);
        if (tile_folds(map, box) || std::ranges::any_of(tiles, [&](const Footprint& other) {
                return other.meets(bytes);
            })) {
            return true;
        }
        tiles[tile] = bytes;
    }
    return false;
}

BlockWalk::BlockWalk(const Shape4& output, const Shape4& block)
    : height_(output.h), width_(output.w), depth_(output.c), block_height_(block.h),
      block_width_(block.w), block_depth_(block.c), down_(divide_up(height_, block_height_)),
      across_(divide_up(width_, block_width_)), deep_(divide_up(depth_, block_depth_)) {}

Box BlockWalk::operator[](int64_t index) const {
    const auto part = [](int64_t block, int size, int total) {
        const int begin = static_cast<int>(block) * size;
        return Range{begin, std::min(begin + size, total)};
    };
    const int64_t position = index / deep_;
    return {part(position / across_, block_height_, height_),
            part(position % across_, block_width_, width_),
            part(index % deep_, block_depth_, depth_)};
}

Range rows_under(const Axis& axis, Upscale upscale, Range outputs) {
    if (outputs.empty()) {
        return {};
    }
    const Range rows{
        std::max(outputs.begin * axis.stride - axis.pad_before, 0),
        std::min((outputs.end - 1) * axis.stride + axis.span - axis.pad_before, axis.extent)};
    return upscale == Upscale::None || rows.empty() ? rows
                                                    : Range{rows.begin / 2, (rows.end + 1) / 2};
}

bool lies_exactly_on(const FeatureMap& ofm, const FeatureMap& input) {
    if (input.height != ofm.height || input.width != ofm.width || input.depth != ofm.depth ||
        input.element_bytes != ofm.element_bytes || input.bricks != ofm.bricks ||
        (ofm.height > 1 && input.stride_y != ofm.stride_y) ||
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

} // namespace carina::ethos_u::decoded
