// The bytes of a box of a feature map.
#pragma once

#include "ethos_u/encoder/operation.hpp"

namespace carina::ethos_u::encoder {

struct Box {
    Range rows, columns, channels;
};

inline Box whole(const FeatureMap& map) {
    return {{0, map.height}, {0, map.width}, {0, map.depth}};
}

/// The part of a box in one tile: `rows` times `runs` stretches of `run_bytes`, by rising address.
struct Lattice {
    int64_t first = 0, run_bytes = 0;
    int runs = 1, rows = 1;
    int64_t run_stride = 0, row_stride = 0;

    [[nodiscard]] int64_t row_bytes() const { return (runs - 1) * run_stride + run_bytes; }
    [[nodiscard]] ByteRange hull() const {
        return {first, first + (rows - 1) * row_stride + row_bytes()};
    }
};

/// Bricks count whole, since the hardware may read and write their spare channels.
class Footprint {
public:
    Footprint(const FeatureMap& map, const Box& box);

    [[nodiscard]] bool meets(const Footprint& other) const;
    [[nodiscard]] bool meets(int region, ByteRange bytes) const;

private:
    [[nodiscard]] std::span<const Lattice> parts() const { return {parts_.data(), count_}; }

    int region_;
    std::array<Lattice, 4> parts_;
    size_t count_ = 0;
};

} // namespace carina::ethos_u::encoder
