// A Program's job as the hardware takes it: feature maps of up to four tiles, at real addresses.
#pragma once

#include "ethos_u/command_format.hpp"

#include <carina/byte_range.hpp>
#include <carina/ethos_u/packed.hpp>
#include <carina/program.hpp>

namespace carina::ethos_u::encoder {

/// The number by which commands name the place of a `Placement` or a `ConstantAddress`.
template <class Address> int region_of(const Address& address) {
    constexpr std::array usual{region::constants, region::arena, region::cache};
    return address.region != 0 ? region::of_host(address.region) : usual[index_of(address.memory)];
}

struct FeatureMap {
    int region = region::arena;
    DataType type = DataType::Int8;
    Layout layout = Layout::Dense;
    int height = 1, width = 1, depth = 1;
    /// Tile 0 is `top_height` by `left_width`. Tile 1 is to its right, 2 below it, 3 below 1.
    int top_height = 1, left_width = 1;
    std::array<int64_t, 4> bases{};
    int64_t stride_y = 0, stride_x = 0, stride_brick = 0;

    [[nodiscard]] bool has_tile(size_t tile) const {
        return (tile % 2 == 0 || left_width < width) && (tile < 2 || top_height < height);
    }
};

struct Stream {
    int64_t offset = 0, size_bytes = 0;
};

/// The weights, or the scales, of each core or decoder.
struct Streams {
    int region = region::constants;
    std::array<Stream, 4> of_core;
};

struct Operation {
    const Task* task = nullptr;
    Kernel kernel; ///< With this operation's own padding, and no repeated edge.
    int pad_bottom = 0, pad_right = 0;
    FeatureMap input, output;
    std::optional<FeatureMap> second, third;
    int first_row = 0; ///< Of the task's output.
    Block block;

    Streams weights, scales;
    std::optional<ConstantAddress> table;
};

/// Consecutive bytes of one region.
struct Place {
    int region = region::constants;
    ByteRange bytes;

    [[nodiscard]] bool meets(const Place& other) const {
        return region == other.region && bytes.meets(other.bytes);
    }
};

/// A transfer. With `rows`, each side is the span of all the rows that it may touch.
struct Dma {
    struct Rows {
        int count = 1;
        int64_t length = 0, from_stride = 0, to_stride = 0;
        enum : uint8_t { InOrder, Gathered, Scattered } order = InOrder;
        int highest_index = 0;
    };
    Place from, to;
    Place indices;
    std::optional<Rows> rows;
};

/// Appends one operation, or several if a ring's end and a repeated edge meet in the step.
void add_operations(const Workload& workload, const Program& program, const Step& step,
                    std::vector<Operation>& operations);

} // namespace carina::ethos_u::encoder
