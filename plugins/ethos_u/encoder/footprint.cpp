#include "ethos_u/encoder/footprint.hpp"

#include <algorithm>

namespace carina::ethos_u::encoder {
namespace {

/// The part of `range` before `edge`, or else the part from `edge` on, counted from there.
Range side_of(Range range, int edge, bool far) {
    return far ? Range{std::max(range.begin - edge, 0), range.end - edge}
               : Range{range.begin, std::min(range.end, edge)};
}

Lattice lattice_of(const FeatureMap& map, int64_t base, const Box& box) {
    const int64_t element = size_of(map.type);
    Lattice lattice{.first =
                        base + box.rows.begin * map.stride_y + box.columns.begin * map.stride_x,
                    .rows = box.rows.size(),
                    .row_stride = map.stride_y};
    if (map.layout == Layout::Bricks) {
        const int brick = box.channels.begin / brick_depth;
        lattice.first += brick * map.stride_brick;
        lattice.run_bytes = box.columns.size() * map.stride_x;
        lattice.runs = divide_up(box.channels.end, brick_depth) - brick;
        lattice.run_stride = map.stride_brick;
    } else {
        lattice.first += box.channels.begin * element;
        lattice.run_bytes = box.channels.size() * element;
        lattice.runs = box.columns.size();
        lattice.run_stride = map.stride_x;
    }
    lattice.first += std::min<int64_t>((lattice.runs - 1) * lattice.run_stride, 0) +
                     std::min<int64_t>((lattice.rows - 1) * lattice.row_stride, 0);
    lattice.run_stride = std::abs(lattice.run_stride);
    lattice.row_stride = std::abs(lattice.row_stride);
    if (lattice.run_stride <= lattice.run_bytes) {
        lattice.run_bytes = lattice.row_bytes();
        lattice.runs = 1;
    }
    return lattice;
}

/// Which of `count` stretches of `size`, from `first` on and `stride` apart, meet `bytes`.
Range stretches_meeting(int64_t first, int64_t size, int64_t stride, int count, ByteRange bytes) {
    if (count == 1 || stride == 0) {
        return {0, bytes.meets({first, first + size}) ? 1 : 0};
    }
    const auto from = [&](int64_t distance) {
        return static_cast<int>(
            std::min<int64_t>(divide_up(std::max<int64_t>(distance, 0), stride), count));
    };
    return {from(bytes.begin - first - size + 1), from(bytes.end - first)};
}

Range rows_meeting(const Lattice& lattice, ByteRange bytes) {
    return stretches_meeting(lattice.first, lattice.row_bytes(), lattice.row_stride, lattice.rows,
                             bytes);
}

Range runs_meeting(const Lattice& lattice, int row, ByteRange bytes) {
    return stretches_meeting(lattice.first + row * lattice.row_stride, lattice.run_bytes,
                             lattice.run_stride, lattice.runs, bytes);
}

bool lattice_meets(const Lattice& lattice, ByteRange bytes) {
    if (!lattice.hull().meets(bytes)) {
        return false;
    }
    const Range rows = rows_meeting(lattice, bytes);
    for (int row = rows.begin; row < rows.end; ++row) {
        if (!runs_meeting(lattice, row, bytes).empty()) {
            return true;
        }
    }
    return false;
}

bool lattices_meet(const Lattice& a, const Lattice& b) {
    const ByteRange hull = b.hull();
    if (!a.hull().meets(hull)) {
        return false;
    }
    const Range rows = rows_meeting(a, hull);
    for (int row = rows.begin; row < rows.end; ++row) {
        const Range runs = runs_meeting(a, row, hull);
        for (int run = runs.begin; run < runs.end; ++run) {
            const int64_t at = a.first + row * a.row_stride + run * a.run_stride;
            if (lattice_meets(b, {at, at + a.run_bytes})) {
                return true;
            }
        }
    }
    return false;
}

} // namespace

Footprint::Footprint(const FeatureMap& map, const Box& box) : region_(map.region) {
    for (size_t tile = 0; tile < map.bases.size(); ++tile) {
        const Box part{side_of(box.rows, map.top_height, tile >= 2),
                       side_of(box.columns, map.left_width, tile % 2 == 1), box.channels};
        if (!part.rows.empty() && !part.columns.empty()) {
            parts_[count_++] = lattice_of(map, map.bases[tile], part);
        }
    }
}

bool Footprint::meets(const Footprint& other) const {
    return region_ == other.region_ && std::ranges::any_of(parts(), [&](const Lattice& a) {
               return std::ranges::any_of(other.parts(),
                                          [&](const Lattice& b) { return lattices_meet(a, b); });
           });
}

bool Footprint::meets(int region, ByteRange bytes) const {
    return region_ == region && std::ranges::any_of(parts(), [&](const Lattice& lattice) {
               return lattice_meets(lattice, bytes);
           });
}

} // namespace carina::ethos_u::encoder
