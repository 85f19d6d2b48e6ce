// What a `Job` means on the Ethos-U85. The architecture describes jobs this way, the decoder traces
// them this way, and the performance models price nothing else.
//
// One job is one kernel, or one whole chain. A kernel that keeps its accumulators is a job too.
//
// - `kind` and `operation` are for users. The models go by `JobData::mode` alone.
// - `kernel` is the first operation's window. RESIZE has none: its scale is taken from the shapes.
// - `input` is the first operation's first operand in memory; for POOL NONE that is IFM2.
// - `second` and `more_inputs` are the other operands in memory, in the order of the operations.
//   So `second` holds the weights of a matrix product, as 1 x output channels x input channels, or
//   the first accumulators. Scalars and chained values are no operands.
// - `output` is the last operation's, as it is stored: after any transposition.
// - `block` is as in the registers: before any transposition. Its `order` is a `BlockOrder`.
// - `weight_bytes` counts all streams. `scale_bytes` is 0 with the global scale.
// - `accumulator_bits` is 32 or 48, and `overlap_blocks` is BLOCKDEP.
// - `chip_data` is a `JobData`. The fields for tables, clamps, wide scaling and internal buffers
//   cost nothing here; the last two stay 0.
#pragma once

#include "ethos_u85/registers.hpp"

#include <carina/performance.hpp>

#include <bit>

namespace carina::ethos_u85 {

/// All that is chosen with a block. Weights that are packed for one order suit no other.
struct BlockOrder {
    MicroBlock micro_block = MicroBlock::M1x1;
    bool part_kernel_first = false;
    bool fast = false, sparse = false; ///< The weight format.

    /// As `Block::order`.
    [[nodiscard]] constexpr int number() const {
        return (part_kernel_first ? 1 : 0) + (fast ? 2 : 0) + (sparse ? 4 : 0) +
               8 * static_cast<int>(micro_block);
    }
    bool operator==(const BlockOrder&) const = default;
};

/// The numbers of orders are from 0 up to this.
inline constexpr int block_order_count = 8 * micro_block_count;

constexpr BlockOrder order_of(const Block& block) {
    return {.micro_block = static_cast<MicroBlock>(block.order / 8),
            .part_kernel_first = (block.order & 1) != 0,
            .fast = (block.order & 2) != 0,
            .sparse = (block.order & 4) != 0};
}

/// The operations, as far as they differ in their cost.
enum class JobMode : uint8_t {
    Convolution,
    MatrixProduct, ///< CONV with IFM2 as its weights.
    Depthwise,
    Pool, ///< MAX, MIN, AVERAGE, SUM and ARGMAX.
    ReduceSum,
    PoolNone,
    Resize,
    Unary, ///< ELEMENTWISE, as are the next two. With a scalar it is still `Binary`.
    Binary,
    Divide,
    /// A task that the DMA does, such as a gather: it moves the output's bytes, a pixel at a time
    /// unless both sides are dense. In a trace it is a `Transfer`.
    Transfer,
};

constexpr JobMode mode_of(Opcode opcode) {
    switch (opcode.command) {
    case Command::Conv: return opcode.has_weights() ? JobMode::Convolution : JobMode::MatrixProduct;
    case Command::Depthwise: return JobMode::Depthwise;
    case Command::Pool:
        return opcode.sums_depth()           ? JobMode::ReduceSum
               : opcode.is(code::Pool::None) ? JobMode::PoolNone
                                             : JobMode::Pool;
    case Command::Resize: return JobMode::Resize;
    default:
        return opcode.is(code::Elementwise::Div) ? JobMode::Divide
               : opcode.is_binary()              ? JobMode::Binary
                                                 : JobMode::Unary;
    }
}

constexpr bool sums_depth(JobMode mode) {
    return mode == JobMode::Convolution || mode == JobMode::MatrixProduct ||
           mode == JobMode::ReduceSum;
}
using carina::sums_depth;

/// Whether it passes its values on as they come, with no input buffer and no accumulators.
constexpr bool streams(JobMode mode) {
    return mode >= JobMode::Resize;
}

/// One operation of a job.
struct JobStep {
    JobMode mode = JobMode::Convolution;
    uint8_t input_bytes = 1, output_bytes = 1; ///< Of an element.
};

struct JobData {
    /// The first is the job's own. Those after it are chained, and so are elementwise.
    std::array<JobStep, max_chain_operations> steps{};
    uint8_t step_count = 1;
    code::Transpose transpose = code::Transpose::HWC;
    code::Reverse reverse = code::Reverse::None;
    code::Start start = code::Start::Nothing;
    bool keeps_accumulators = false; ///< It has no output; `Job::output` gives only the shape.

    // Only the architecture sets these, to know which blocks are legal.
    uint8_t fast_bits = 0; ///< Of a weight in the fast format; 0 if that cannot hold them.
    bool may_be_sparse = false, unused = false;

    uint16_t resize_unit = 1, resize_step = 1; ///< Along x.
    std::array<uint8_t, 8> spare{};

    [[nodiscard]] constexpr JobMode mode() const { return steps[0].mode; }
};

constexpr JobData data_of(const Job& job) {
    return std::bit_cast<JobData>(job.chip_data);
}

constexpr void set_data(Job& job, const JobData& data) {
    job.chip_data = std::bit_cast<decltype(job.chip_data)>(data);
}

/// For the height, width and depth of a stored output: which axis of the result each is, 0 for H,
/// 1 for W and 2 for C.
constexpr std::array<int, 3> stored_axes(code::Transpose transpose) {
    switch (transpose) {
    case code::Transpose::HWC: break;
    case code::Transpose::WHC: return {1, 0, 2};
    case code::Transpose::HCW: return {0, 2, 1};
    case code::Transpose::WCH: return {1, 2, 0};
    case code::Transpose::CHW: return {2, 0, 1};
    case code::Transpose::CWH: return {2, 1, 0};
    }
    return {0, 1, 2};
}

/// The shape that the blocks cut up: that of the stored output before it was transposed.
constexpr Shape4 result_shape(const Shape4& stored, code::Transpose transpose) {
    const std::array<int, 3> axes = stored_axes(transpose);
    std::array<int, 3> sizes{};
    sizes[axes[0]] = stored.h;
    sizes[axes[1]] = stored.w;
    sizes[axes[2]] = stored.c;
    return {1, sizes[0], sizes[1], sizes[2]};
}

} // namespace carina::ethos_u85
