// A Program's job as the hardware takes it: feature maps of up to four tiles, at real addresses.
#pragma once

#include "ethos_u55_u65/blocks/blocks.hpp"

#include <carina/byte_range.hpp>
#include <carina/program.hpp>

namespace carina::ethos_u::encoder {

struct FeatureMap {
    Memory memory = Memory::Arena;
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

/// The weights, or the scales, of each core.
struct Streams {
    Memory memory = Memory::Constants;
    std::array<Stream, 2> of_core;
};

struct Operation {
    const Task* task = nullptr;
    Kernel kernel; ///< With this operation's own padding, and no repeated edge.
    int pad_bottom = 0, pad_right = 0;
    FeatureMap input, output;
    std::optional<FeatureMap> second;
    Block block;
    ShramLayout shram;
    Streams weights, scales;
    std::optional<ConstantAddress> table;
};

/// Appends one operation, or several if a ring's end and a repeated edge meet in the step.
void add_operations(const Accelerator& accelerator, const Workload& workload,
                    const Program& program, const Step& step, std::vector<Operation>& operations);

} // namespace carina::ethos_u::encoder
