#include "ethos_u85/architecture/blocks.hpp"

#include "ethos_u/architecture/architecture.hpp"

#include <fmt/core.h>

namespace carina::ethos_u85 {
namespace {

constexpr Block largest_block{128, 128, 1024};
/// Tuned. A micro-block or an order that wastes this much more than the best is not worth pricing.
constexpr double tolerated_waste = 1.15;

/// Why the job cannot have the order; empty if it can.
std::string_view refuse_order(const Accelerator& accelerator, const Job& job,
                              const BlockOrder& order) {
    const JobData data = data_of(job);
    const JobMode mode = data.mode();
    if (accelerator.depth_of(order.micro_block) == 0) {
        return "this size has no such micro-block";
    }
    if ((order.part_kernel_first && mode != JobMode::Convolution) ||
        (order.sparse && !data.may_be_sparse) || (order.fast && data.fast_bits == 0)) {
        return "its weights cannot have this order or format";
    }
    const bool is_small = accelerator.macs <= 256;
    const bool takes_either = mode > JobMode::Resize || accelerator.macs == 512 ||
                              (is_small ? mode == JobMode::Resize : mode == JobMode::Convolution);
    const bool needs_deep = is_small ? !sums_depth(mode) && job.input.element_bytes == 1
                                     : mode == JobMode::MatrixProduct;
    return takes_either || accelerator.is_deep(order.micro_block) == needs_deep
               ? ""
               : "its operation needs another micro-block";
}

/// What a block's sides must be multiples of, and may be at most.
struct Limits {
    Block unit, largest = largest_block;
};

Limits limits_of(const Accelerator& accelerator, const Job& job, const BlockOrder& order) {
    const JobData data = data_of(job);
    Limits limits{{height_of(order.micro_block), width_of(order.micro_block),
                   streams(data.mode()) ? brick_depth : micro_depth_of(accelerator, order)}};
    if (data.mode() == JobMode::Resize) { // The input under a block must fit one slot.
        const int pixels = accelerator.chain_slot_bytes / (brick_depth * job.input.element_bytes);
        const int widest = divide_up((pixels - 2) * data.resize_unit + 1, int{data.resize_step});
        return {{1, 1, brick_depth}, {1, std::clamp(widest, 1, largest_block.width), brick_depth}};
    }
    if (data.transpose != code::Transpose::HWC) { // The columns become the channels.
        limits.largest.depth = largest_block.width;
        limits.unit.width = job.output.layout == Layout::Bricks ? brick_depth : limits.unit.width;
    }
    limits.largest.depth =
        data.reverse == code::Reverse::Depth ? brick_depth : limits.largest.depth;
    return limits;
}

/// How many of the job's block both buffers hold.
int64_t copies_held(const Accelerator& accelerator, const Job& job, const Walk& walk) {
    return std::min(accelerator.accumulator_buffer_bytes / accumulator_bytes(job),
                    accelerator.input_buffer_bytes / input_block_bytes(accelerator, job, walk));
}

template <class Waste> void keep_least(std::vector<BlockOrder>& orders, Waste waste) {
    const double least = waste(std::ranges::min(orders, {}, waste));
    std::erase_if(orders,
                  [&](const BlockOrder& order) { return waste(order) > least * tolerated_waste; });
}

/// Of each depth, the micro-block that pads the output least; the squarest of equals.
std::vector<BlockOrder> micro_blocks_for(const Accelerator& accelerator, const Job& job,
                                         const Shape4& size) {
    const auto padded = [&](const BlockOrder& order) {
        const MicroBlock micro = order.micro_block;
        return static_cast<double>(round_up(size.h, height_of(micro))) *
               round_up(size.w, width_of(micro)) * round_up(size.c, accelerator.depth_of(micro));
    };
    std::vector<BlockOrder> orders;
    for (size_t index = micro_block_count; index-- > 0;) {
        const BlockOrder order{static_cast<MicroBlock>(index)};
        if (!refuse_order(accelerator, job, order).empty()) {
            continue;
        }
        if (orders.empty() || accelerator.depth_of(orders.back().micro_block) !=
                                  accelerator.depth_of(order.micro_block)) {
            orders.push_back(order);
        } else if (padded(order) < padded(orders.back())) {
            orders.back() = order;
        }
    }
    keep_least(orders, padded);
    return orders;
}

/// The traversals and formats that are worth pricing for a convolution. The guide prices a job
/// whose weights are in place. So the fast format, whose bytes are more, is offered only where they
/// can be fetched sooner than the standard ones can be decoded.
void add_weight_orders(const Accelerator& accelerator, const Job& job,
                       double constant_bytes_per_cycle, std::vector<BlockOrder>& orders) {
    const JobData data = data_of(job);
    const int inputs = job.input.shape.c, taps = job.kernel.height * job.kernel.width,
              element = job.input.element_bytes;
    const auto walk = [&](const BlockOrder& order) {
        return walk_of(accelerator, JobMode::Convolution, order, element);
    };
    const auto add_each = [&](bool BlockOrder::*choice, auto is_wanted) {
        for (size_t index = 0, count = orders.size(); index < count; ++index) {
            BlockOrder order = orders[index];
            order.*choice = true;
            if (is_wanted(order)) {
                orders.push_back(order);
            }
        }
    };
    add_each(&BlockOrder::part_kernel_first, [&](const BlockOrder&) { return taps > 1; });
    const auto waste = [&](const BlockOrder& order) { // The MAC array's steps, and decoded zeros.
        const double steps = order.part_kernel_first
                                 ? element * round_up(inputs, walk(order).pass) / 8.0
                                 : std::max(4, element * divide_up(inputs, 8));
        return steps * taps +
               static_cast<double>(padded_weights(walk(order), job.kernel, inputs)) / 64;
    };
    // A wasteful order may allow larger blocks, and so read slow weights less often.
    if (job.weight_memory != Memory::Constants || constant_bytes_per_cycle >= beat_bytes) {
        keep_least(orders, waste);
    }
    add_each(&BlockOrder::sparse, [&](const BlockOrder&) { return data.may_be_sparse; });
    add_each(&BlockOrder::fast, [&](const BlockOrder& order) {
        const auto count = static_cast<double>(padded_weights(walk(order), job.kernel, inputs));
        const double decoding = (taps * inputs * 3.0 + count) / 32 / accelerator.weight_decoders;
        return data.fast_bits != 0 &&
               count * (order.sparse ? 8 : data.fast_bits) / 8 / constant_bytes_per_cycle <
                   decoding;
    });
}

/// A job that streams needs no buffer. Its blocks only tell when the next job may start, so they
/// are a few rows of about the output buffer's size.
Block streaming_block(const Accelerator& accelerator, const Job& job, const Shape4& size,
                      const BlockOrder& order) {
    constexpr int most_rows = 4;
    const auto [unit, largest] = limits_of(accelerator, job, order);
    const int depth = even_sizes(size.c, unit.depth, largest.depth).front();
    const int columns = accelerator.output_buffer_bytes / (depth * job.output.element_bytes) /
                        unit.width * unit.width;
    return {even_sizes(size.h, unit.height, std::min(most_rows, largest.height)).front(),
            even_sizes(size.w, unit.width, std::clamp(columns, unit.width, largest.width)).front(),
            depth, order.number()};
}

/// For each depth and height: the widest block of which the buffers hold `copies`, and a narrow
/// one, which leaves less of the pipeline's start and end exposed.
void add_blocks(const Accelerator& accelerator, Job& job, const Shape4& size,
                const BlockOrder& order, int copies, std::vector<Block>& blocks) {
    const auto [unit, largest] = limits_of(accelerator, job, order);
    const Walk walk = walk_of(accelerator, data_of(job).mode(), order, job.input.element_bytes);
    std::vector<int> depths = even_sizes(size.c, std::max(unit.depth, brick_depth), largest.depth);
    if (size.c <= largest.depth && data_of(job).step_count == 1) {
        depths.front() = round_up(size.c, unit.depth);
    }
    const auto heights = even_sizes(size.h, unit.height, largest.height),
               widths = even_sizes(size.w, unit.width, largest.width);
    for (const int depth : depths) {
        size_t widest = 0;
        for (auto height = heights.rbegin(); height != heights.rend(); ++height) {
            for (; widest < widths.size(); ++widest) {
                job.block = {*height, widths[widest], depth, order.number()};
                if (copies_held(accelerator, job, walk) >= copies) {
                    break;
                }
            }
            for (const size_t width : {widest, widest + 2}) {
                if (width < widths.size()) {
                    blocks.push_back({*height, widths[width], depth, order.number()});
                }
            }
        }
    }
}

} // namespace

// With two copies of a block in the buffers, fetching, computing and writing overlap.
std::vector<Block> candidate_blocks(const Accelerator& accelerator, Job job,
                                    double constant_bytes_per_cycle) {
    const JobData data = data_of(job);
    const Shape4 size = result_shape(job.output.shape, data.transpose);
    std::vector<BlockOrder> orders = micro_blocks_for(accelerator, job, size);
    std::vector<Block> blocks;
    if (streams(data.mode())) {
        std::ranges::transform(orders, std::back_inserter(blocks), [&](const BlockOrder& order) {
            return streaming_block(accelerator, job, size, order);
        });
        return blocks;
    }
    if (data.mode() == JobMode::Convolution) {
        add_weight_orders(accelerator, job, constant_bytes_per_cycle, orders);
    }
    for (int copies = 2; copies > 0 && blocks.empty(); --copies) {
        for (const BlockOrder& order : orders) {
            add_blocks(accelerator, job, size, order, copies, blocks);
        }
    }
    return blocks;
}

std::string refuse_block(const Accelerator& accelerator, const Job& job) {
    const Block& block = job.block;
    if (block.order < 0 || block.order >= block_order_count) {
        return fmt::format("its order must be below {}", block_order_count);
    }
    const JobData data = data_of(job);
    const BlockOrder order = order_of(block);
    if (const std::string_view reason = refuse_order(accelerator, job, order); !reason.empty()) {
        return std::string(reason);
    }
    const auto [unit, largest] = limits_of(accelerator, job, order);
    if (block.height > largest.height || block.width > largest.width ||
        block.depth > largest.depth) {
        return fmt::format("the largest is {}x{}x{}", largest.height, largest.width, largest.depth);
    }
    if (block.height % unit.height != 0 || block.width % unit.width != 0 ||
        block.depth % unit.depth != 0) {
        return fmt::format("it must be a multiple of {}x{}x{}", unit.height, unit.width,
                           unit.depth);
    }
    if (block.depth % brick_depth != 0 &&
        block.depth < result_shape(job.output.shape, data.transpose).c) {
        return "its depth must be a multiple of 16, or cover the output's";
    }
    const bool fits = streams(data.mode()) || copies_held(accelerator, job,
                                                          walk_of(accelerator, data.mode(), order,
                                                                  job.input.element_bytes)) > 0;
    return fits ? "" : "its input or its accumulators do not fit their buffers";
}

} // namespace carina::ethos_u85
