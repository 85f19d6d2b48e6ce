// How the chip walks a job's input and weights. The architecture packs and chooses blocks by this,
// and the performance models price by it.
#pragma once

#include "ethos_u85/job_data.hpp"

namespace carina::ethos_u85 {

/// The order of a job's weights, and the input channels that go with it.
struct Walk {
    int slice = 1;                       ///< The input channels of one IFM block.
    int pass = 1;                        ///< Those that are taken in one walk over the taps.
    int run = 1;                         ///< Those that lie side by side in the stream.
    int group_taps = 1, group_slots = 1; ///< Taps come in groups, which empty slots fill up.
    bool by_phase = false;               ///< They are sorted by their phase of the stride.
};

Walk walk_of(const Accelerator& accelerator, JobMode mode, const BlockOrder& order,
             int input_bytes);

/// The depth of the order's micro-block. The host asks about a first block before it knows any
/// order, so one that this size lacks counts as a brick.
inline int micro_depth_of(const Accelerator& accelerator, const BlockOrder& order) {
    const int depth = accelerator.depth_of(order.micro_block);
    return depth == 0 ? brick_depth : depth;
}

/// The sum of `count(taps)` over the sub-kernels, of at most 8x8 with dilation, that a kernel has.
template <class Count> int64_t over_sub_kernels(const Kernel& kernel, Count count) {
    const int height = sub_kernel_span / kernel.dilation_y,
              width = sub_kernel_span / kernel.dilation_x;
    if (kernel.height <= height && kernel.width <= width) {
        return count(kernel.height * kernel.width);
    }
    int64_t total = 0;
    for (const auto& [h, rows] :
         {std::pair(height, kernel.height / height), {kernel.height % height, 1}}) {
        for (const auto& [w, columns] :
             {std::pair(width, kernel.width / width), {kernel.width % width, 1}}) {
            total += h * w == 0 ? 0 : int64_t{count(h * w)} * rows * columns;
        }
    }
    return total;
}

/// The weights of one output channel in the streams, padding included.
inline int64_t padded_weights(const Walk& walk, const Kernel& kernel, int inputs) {
    return round_up(inputs, walk.pass) * over_sub_kernels(kernel, [&](int taps) {
               return divide_up(taps, walk.group_taps) * walk.group_slots;
           });
}

/// The bytes of the input buffer that one IFM block of `job.block` takes.
int64_t input_block_bytes(const Accelerator& accelerator, const Job& job, const Walk& walk);

inline int64_t accumulator_bytes(const Job& job) {
    return int64_t{job.block.height} * job.block.width * round_up(job.block.depth, brick_depth) *
           (job.accumulator_bits == 48 ? 8 : 4);
}

} // namespace carina::ethos_u85
