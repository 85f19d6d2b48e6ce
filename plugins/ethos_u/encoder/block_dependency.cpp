// With BLOCKDEP k, input block f of an operation may be fetched while the last k - f output blocks
// of the one before are unwritten. So if input block f reads a byte of output block b from the end,
// k can be at most f + b. Comparing addresses makes rings, views and broadcasts no special case.
#include "ethos_u/encoder/block_dependency.hpp"

#include "ethos_u/encoder/footprint.hpp"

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

/// Whether the fetch of block `index` of a further operand reads any of `written`.
bool operand_meets(const Operation& op, const std::optional<FeatureMap>& operand, int index,
                   const Footprint& written) {
    if (!operand || op.task->kind == TaskKind::Other) {
        return operand && Footprint(*operand, whole(*operand)).meets(written);
    }
    if (index >= block_count(op)) {
        return false;
    }
    const Box made = output_block(op, index);
    const auto held = [](int size, Range range) { return size == 1 ? Range{0, 1} : range; };
    return Footprint(*operand,
                     {held(operand->height, made.rows), held(operand->width, made.columns),
                      held(operand->depth, made.channels)})
        .meets(written);
}

/// The same for the first input. A chip's own kind of operation is taken to read all of it at once.
bool input_meets(const Operation& op, InputSlices order, int index, const Footprint& written) {
    if (op.task->kind == TaskKind::Other) {
        return operand_meets(op, op.input, index, written);
    }
    const int slices = sums_depth(op.task->kind) ? divide_up(op.input.depth, order.depth) : 1;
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
        const bool backwards = order.alternate && made.channels.begin / op.block.depth % 2 == 1;
        const int first = (backwards ? slices - 1 - index % slices : index % slices) * order.depth;
        read.channels = {first, std::min(op.input.depth, first + order.depth)};
    }
    return Footprint(op.input, read).meets(written);
}

} // namespace

int block_dependency(const Operation& earlier, const Operation& later, InputSlices slices,
                     int most) {
    const int64_t blocks = block_count(earlier);
    int safe = most;
    for (int back = 0; back < safe && back < blocks; ++back) {
        const Footprint written(earlier.output, output_block(earlier, blocks - 1 - back));
        for (int fetch = 0; fetch + back < safe; ++fetch) {
            if (input_meets(later, slices, fetch, written) ||
                operand_meets(later, later.second, fetch, written) ||
                operand_meets(later, later.third, fetch, written)) {
                safe = fetch + back;
            }
        }
    }
    return safe;
}

} // namespace carina::ethos_u::encoder
