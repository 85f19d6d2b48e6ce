#include "ethos_u85/geometry.hpp"

namespace carina::ethos_u85 {

Walk walk_of(const Accelerator& accelerator, JobMode mode, const BlockOrder& order,
             int input_bytes) {
    const bool wide = input_bytes > 1;
    if (!sums_depth(mode)) {
        const int slots = accelerator.macs > 512 ? 16 : accelerator.macs == 512 || wide ? 12 : 10;
        return {.group_taps = 10, .group_slots = slots, .by_phase = true};
    }
    const int run = order.sparse ? 16 : 8;
    if (order.part_kernel_first) {
        const int group = wide || order.sparse ? 10 : 5;
        return {16, wide ? run : 16, run, group, group, true};
    }
    const bool halved =
        input_bytes == 4 || (accelerator.macs <= 256 && accelerator.is_deep(order.micro_block));
    const int slice = order.sparse ? 128 / input_bytes : halved ? 32 : 64;
    return {slice, slice, run};
}

int64_t input_block_bytes(const Accelerator& accelerator, const Job& job, const Walk& walk) {
    // The buffer is handed out in units, of this many pixels if they are 16 bytes deep.
    const int shallow_pixels = accelerator.macs == 128   ? 2
                               : accelerator.macs <= 512 ? 4
                                                         : accelerator.macs / 128;
    const bool is_sliced = walk.slice > 1;
    const int slice = is_sliced ? walk.slice : job.block.depth, element = job.input.element_bytes;
    const int unit_depth = slice * element > 32 ? 64 : slice * element > 16 ? 32 : 16;
    const int pixels = std::max(shallow_pixels * 16 / unit_depth, 1);
    const bool is_flat =
        pixels < 4 || (pixels == 4 && order_of(job.block).micro_block == MicroBlock::M1x4);
    const int unit_height = is_flat ? 1 : pixels == 16 ? 4 : 2;

    const Kernel& k = job.kernel;
    const int rows = (job.block.height - 1) * k.stride_y + std::min(k.span_y(), sub_kernel_span);
    const int columns = (job.block.width - 1) * k.stride_x + std::min(k.span_x(), sub_kernel_span);
    const int channels = is_sliced ? std::min(slice, job.input.shape.c) : slice;
    return int64_t{round_up(rows, unit_height)} * round_up(columns, pixels / unit_height) *
           round_up(channels * element, unit_depth);
}

} // namespace carina::ethos_u85
