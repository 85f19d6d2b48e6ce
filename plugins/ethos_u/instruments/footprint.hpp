// The exact bytes that an operation touches, and whether two such sets share one.
//
// Bounding ranges would not do: the rows of a ring, interleaved outputs and slices of channels
// all lie within one another's bounds.
#pragma once

#include "ethos_u/instruments/operands.hpp"

namespace carina::ethos_u::decoded {

/// The bytes `begin + i * outer.stride + j * inner.stride + [0, run)`.
struct Lattice {
    /// A stride is above `run`, or 0 with a count of 1. The outer is the larger.
    struct Repeat {
        int64_t count = 1, stride = 0;
    };

    int64_t begin = 0, run = 0;
    Repeat outer, inner;

    [[nodiscard]] int64_t end() const {
        return begin + (outer.count - 1) * outer.stride + (inner.count - 1) * inner.stride + run;
    }
};

/// A part of a feature map.
struct Box {
    Range y, x, c;
};

inline Box whole(const FeatureMap& map) {
    return {{0, map.height}, {0, map.width}, {0, map.depth}};
}

class Footprint {
public:
    Footprint() = default;
    explicit Footprint(const Extent& extent);
    /// The repeats may have any strides, in any order.
    Footprint(const Extent& first, Lattice::Repeat rows, Lattice::Repeat planes);
    /// NHCWB16 counts in whole bricks.
    Footprint(const FeatureMap& map, const Box& box);

    [[nodiscard]] int region() const { return region_; }
    [[nodiscard]] bool empty() const { return count_ == 0; }
    /// The bounding range.
    [[nodiscard]] int64_t begin() const { return begin_; }
    [[nodiscard]] int64_t end() const { return end_; }
    [[nodiscard]] std::span<const Lattice> lattices() const { return {lattices_.data(), count_}; }

    [[nodiscard]] bool meets(const Footprint& other) const {
        return bounds_meet(other.region_, other.begin_, other.end_) && shares_a_byte(other);
    }
    [[nodiscard]] bool meets(const Extent& extent) const {
        return bounds_meet(extent.region, extent.base, extent.base + extent.length) &&
               shares_a_byte(Footprint(extent));
    }

private:
    [[nodiscard]] bool bounds_meet(int region, int64_t begin, int64_t end) const {
        return region == region_ && begin < end_ && begin_ < end;
    }
    [[nodiscard]] bool shares_a_byte(const Footprint& other) const;
    void add(const Lattice& lattice);
    void add_tile(const FeatureMap& map, int64_t base, const Box& box);

    int region_ = 0;
    int64_t begin_ = 0, end_ = 0;
    size_t count_ = 0;
    std::array<Lattice, 4> lattices_; ///< One a tile.
};

inline bool meet(const Extent& a, const Extent& b) {
    return a.region == b.region && a.length > 0 && b.length > 0 && a.base < b.base + b.length &&
           b.base < a.base + a.length;
}

/// Whether two elements of a map share a byte.
bool folds_over_itself(const FeatureMap& map);

/// The blocks of an OFM in the order in which they are made: depth first, then across, then down.
class BlockWalk {
public:
    BlockWalk(const Shape4& output, const Shape4& block);

    [[nodiscard]] int64_t count() const { return int64_t{down_} * across_ * deep_; }
    [[nodiscard]] Box operator[](int64_t index) const;
    [[nodiscard]] Box all() const { return {{0, height_}, {0, width_}, {0, depth_}}; }
    /// Of the blocks at one position.
    [[nodiscard]] int deep() const { return deep_; }

private:
    int height_ = 1, width_ = 1, depth_ = 1;
    int block_height_ = 1, block_width_ = 1, block_depth_ = 1;
    int down_ = 1, across_ = 1, deep_ = 1;
};

/// The input rows (or columns) that the windows of some outputs reach, without padding.
Range rows_under(const Axis& axis, Upscale upscale, Range outputs);

/// Whether the two maps have each element in the same bytes.
bool lies_exactly_on(const FeatureMap& ofm, const FeatureMap& input);

} // namespace carina::ethos_u::decoded
