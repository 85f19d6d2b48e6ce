#include "ethos_u55_u65/blocks/blocks.hpp"
#include "ethos_u/architecture/architecture.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace carina::ethos_u {
namespace {

constexpr Block largest_block{32, 64, 128};

/// Every buffer is there twice, so that one can fill while the other is used.
int banks_for(int bytes, int granule) {
    return round_up(2 * divide_up(bytes, shram::bank_bytes), granule);
}

int input_size(int block, int stride, int span, Upscale upscale, int micro) {
    const int reach = (block - 1) * stride + std::min(span, sub_kernel_span) +
                      (upscale == Upscale::Nearest ? 1 : 0);
    return round_up(upscale == Upscale::None ? reach : divide_up(reach, 2), micro);
}

int input_banks(const Accelerator& chip, const BufferNeeds& needs, const Block& block) {
    const Kernel& k = needs.kernel;
    const int bytes = needs.input_element_bytes;
    int depth = block.depth;
    if (sums_depth(needs.kind)) {
        const int slice = input_slice_depth(needs.kind, bytes, block.order);
        depth = round_up(std::min(needs.input_depth, slice), bytes == 2 ? 4 : 8);
    }
    return banks_for(
        input_size(block.height, k.stride_y, k.span_y(), k.upscale, chip.micro_height) *
            input_size(block.width, k.stride_x, k.span_x(), k.upscale, chip.micro_width) *
            round_up(depth * bytes, 8),
        bytes == 4 ? chip.input_32_granule : chip.input_granule);
}

BufferNeeds needs_of(const Job& job) {
    return {.kind = job.kind,
            .kernel = job.kernel,
            .input_depth = job.input.shape.c,
            .input_element_bytes = job.input.element_bytes,
            .output_height = job.output.shape.h,
            .accumulator_bits = job.accumulator_bits,
            .scalar = has_two_operands(job.kind) && !job.second,
            .table = job.table};
}

/// An order that multiplies much more padding than the other is not worth pricing.
std::vector<int> orders_for(const Job& job) {
    if (job.kind != TaskKind::Convolution) {
        return {depth_first};
    }
    const int taps = job.kernel.height * job.kernel.width;
    const int bytes = job.input.element_bytes;
    const int64_t deep =
        int64_t{round_up(job.input.shape.c, input_slice_depth(job.kind, bytes, depth_first))} *
        taps;
    const int64_t wide = int64_t{round_up(job.input.shape.c, 8)} * round_up(taps, 4 / bytes);
    if (deep * 2 > wide * 3) {
        return {part_kernel_first};
    }
    return wide * 2 > deep * 3 ? std::vector{depth_first}
                               : std::vector{depth_first, part_kernel_first};
}

} // namespace

int input_slice_depth(TaskKind kind, int input_element_bytes, int order) {
    const bool narrow = kind == TaskKind::Convolution && order == part_kernel_first;
    return narrow || input_element_bytes == 2 ? 16 : 32;
}

std::optional<ShramLayout> shram_layout(const Accelerator& accelerator, const BufferNeeds& needs,
                                        const Block& block) {
    const int top = accelerator.top_bank(needs.table);
    const int input = input_banks(accelerator, needs, block);
    const int input_end = shram::output_banks + input;
    if (is_elementwise(needs.kind)) {
        const bool fits = input_end + (needs.scalar ? 0 : input) <= top;
        return fits ? std::optional(ShramLayout{top, input_end, top}) : std::nullopt;
    }
    const bool one_row = accelerator.micro_height == 2 && needs.output_height == 1 &&
                         needs.kernel.height == 1 && block.height == 2 &&
                         needs.kind != TaskKind::ReduceSum;
    const bool wide = needs.accumulator_bits == 40;
    const int accumulators = banks_for(
        (one_row ? 1 : block.height) * block.width * round_up(block.depth, 8) * (wide ? 5 : 4),
        wide ? accelerator.accumulator_40_granule : accelerator.accumulator_granule);
    return input_end + accumulators <= top
               ? std::optional(ShramLayout{input_end, input_end, top - accumulators})
               : std::nullopt;
}

std::optional<ShramLayout> shram_layout(const Accelerator& accelerator, const Job& job) {
    return shram_layout(accelerator, needs_of(job), job.block);
}

// For each depth and height: the widest blocks that fit, and a narrow one, which leaves less of the
// pipeline's start and end exposed.
std::vector<Block> candidate_blocks(const Accelerator& accelerator, const Job& job) {
    const Shape4& shape = job.output.shape;
    const BufferNeeds needs = needs_of(job);
    std::vector<int> depths = even_sizes(shape.c, 16, largest_block.depth);
    if (shape.c <= largest_block.depth) {
        depths.front() = round_up(shape.c, accelerator.micro_depth);
    }
    const auto heights = even_sizes(shape.h, accelerator.micro_height, largest_block.height);
    const auto widths = even_sizes(shape.w, accelerator.micro_width, largest_block.width);
    std::vector<Block> blocks;
    for (const int order : orders_for(job)) {
        for (const int depth : depths) {
            size_t widest = widths.size();
            for (size_t h = heights.size(); h-- > 0;) {
                const auto block = [&](size_t w) {
                    return Block{heights[h], widths[w], depth, order};
                };
                widest = h + 1 == heights.size() ? 0 : widest;
                while (widest < widths.size() && !shram_layout(accelerator, needs, block(widest))) {
                    ++widest;
                }
                for (const size_t w : {widest, widest + 1, widest + 3}) {
                    if (w < widths.size()) {
                        blocks.push_back(block(w));
                    }
                }
            }
        }
    }
    return blocks;
}

std::string refuse_block(const Accelerator& accelerator, const Job& job) {
    const Block& block = job.block;
    if (block.height > largest_block.height || block.width > largest_block.width ||
        block.depth > largest_block.depth) {
        return fmt::format("the largest is {}x{}x{}", largest_block.height, largest_block.width,
                           largest_block.depth);
    }
    if (block.height % accelerator.micro_height != 0 ||
        block.width % accelerator.micro_width != 0 || block.depth % accelerator.micro_depth != 0) {
        return fmt::format("it must be a multiple of the micro-block, {}x{}x{}",
                           accelerator.micro_height, accelerator.micro_width,
                           accelerator.micro_depth);
    }
    if (block.depth % 16 != 0 && block.depth < job.output.shape.c) {
        return "its depth must be a multiple of 16, or cover the output's";
    }
    if (block.order != depth_first &&
        (block.order != part_kernel_first || job.kind != TaskKind::Convolution)) {
        return "its order must be 0, or for a convolution 1";
    }
    if (!shram_layout(accelerator, job)) {
        return fmt::format("its buffers do not fit the {} KiB of SHRAM", accelerator.banks);
    }
    return {};
}

} // namespace carina::ethos_u
