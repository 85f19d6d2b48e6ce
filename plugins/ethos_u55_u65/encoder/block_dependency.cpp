// With BLOCKDEP k, input block f of an operation may be fetched while the last k - f output blocks
// of the one before are unwritten. So if input block f reads a byte of output block b from the end,
// k can be at most f + b. Comparing addresses makes rings, views and broadcasts no special case.
#include "ethos_u55_u65/encoder/block_dependency.hpp"

#include "ethos_u55_u65/encoder/footprint.hpp"

#include <algorithm>

namespace carina::ethos_u::encoder {
namespace {

int64_t block_count(const Operation& op) {
    return int64_t{divide_up(op.output.height, op.block.height)} *
           divide_up(op.output.width, op.block.width) * divide_up(op.output.depth, op.block.depth);
}

/// Blocks go depth first, then across, then down.
Box output_block(const Operation& op, int64_t index) {
    const auto take = [&](int size, int block) {
        const int count = divide_up(size, block);
        const int begin = static_cast<int>(index % count) * block;
        index /= count;
        return Range{begin, std::min(size, begin + block)};
    };
    const Range channels = take(op.output.depth, op.block.depth);
    const Range columns = take(op.output.width, op.block.width);
    return {take(op.output.height, op.block.height), columns, channels};
}

/// Whether the fetch of input block `index` reads any of `written`.
bool fetch_meets(const Operation& op, int index, const Footprint& written) {
    const int slice = input_slice_depth(op.task->kind, size_of(op.input.type), op.block.order);
    const int slices = sums_depth(op.task->kind) ? divide_up(op.input.depth, slice) : 1;
    if (index / slices >= block_count(op)) {
        return false;
    }
    const Box made = output_block(op, index / slices);
    Kernel kernel = op.kernel;
    // An inserted zero stands for the row before it, which may be fetched all the same.
    kernel.upscale = kernel.upscale == Upscale::None ? Upscale::None : Upscale::Nearest;
    Box read{reach_y(kernel, op.input.height, made.rows).input,
             reach_x(kernel, op.input.width, made.columns).input, made.channels};
    if (sums_depth(op.task->kind)) {
        read.channels = {index % slices * slice,
                         std::min(op.input.depth, (index % slices + 1) * slice)};
    }
    if (Footprint(op.input, read).meets(written)) {
        return true;
    }
    if (!op.second) {
        return false;
    }
    const auto held = [](int size, Range range) { return size == 1 ? Range{0, 1} : range; };
    const Box second{held(op.second->height, made.rows), held(op.second->width, made.columns),
                     held(op.second->depth, made.channels)};
    return Footprint(*op.second, second).meets(written);
}

} // namespace

int block_dependency(const Operation& earlier, const Operation& later, int most) {
    const int64_t blocks = block_count(earlier);
    int safe = most;
    for (int back = 0; back < safe && back < blocks; ++back) {
        const Footprint written(earlier.output, output_block(earlier, blocks - 1 - back));
        for (int fetch = 0; fetch + back < safe; ++fetch) {
            if (fetch_meets(later, fetch, written)) {
                safe = fetch + back;
            }
        }
    }
    return safe;
}

} // namespace carina::ethos_u::encoder
