#include "ethos_u55_u65/architecture/packing.hpp"

#include "ethos_u55_u65/blocks/blocks.hpp"
#include "ethos_u55_u65/weights/weight_stream.hpp"

#include <algorithm>

namespace carina::ethos_u {
namespace {

constexpr int alignment = 16;

/// A block deeper than the channels orders them as one that just covers them.
WeightOrder order_of(const Task& task, const Block& block, int channels) {
    const Traversal traversal = task.kind == TaskKind::Depthwise   ? Traversal::Depthwise
                                : block.order == part_kernel_first ? Traversal::PartKernelFirst
                                                                   : Traversal::DepthFirst;
    return {traversal, std::min(block.depth, round_up(channels, 16)),
            size_of(task.inputs[0].type) * 8, task.kernel.dilation_y, task.kernel.dilation_x};
}

const View* constant_operand(const Workload& workload, const Task& task) {
    const auto found = std::ranges::find_if(task.inputs, [&](const View& view) {
        return workload.buffers[view.buffer].role == BufferRole::Constant;
    });
    return found == task.inputs.end() ? nullptr : &*found;
}

bool has_scales_apart(const Arithmetic& arithmetic, Range channels) {
    return arithmetic.shares_weights ||
           (arithmetic.slices_share_scales && channels.size() < std::ssize(arithmetic.channels));
}

Bytes padded(const Bytes& bytes) {
    if (bytes.size() % alignment == 0) {
        return bytes;
    }
    std::vector<uint8_t> copy(bytes.span().begin(), bytes.span().end());
    copy.resize(round_up(bytes.size(), alignment));
    return Bytes(std::move(copy));
}

} // namespace

int64_t estimated_weight_bytes(const Accelerator& accelerator, const Task& task, const Block& block,
                               int channels) {
    const Arithmetic& arithmetic = arithmetic_of(task);
    const Weights& weights = *arithmetic.weights;
    const int64_t real = int64_t{channels} * weights.height * weights.width * weights.inputs;
    const int64_t padding =
        padded_weight_count(accelerator, weights, order_of(task, block, channels), channels) - real;
    const double bits = static_cast<double>(real) * arithmetic.bits_per_weight +
                        static_cast<double>(padding) * arithmetic.bits_per_padding;
    return round_up(static_cast<int64_t>(bits / 8) + 1, alignment) +
           int64_t{alignment} * accelerator.cores;
}

int64_t scale_bytes(const Accelerator& accelerator, int channels) {
    int64_t bytes = 0;
    for (int core = 0; core < accelerator.cores; ++core) {
        bytes +=
            round_up(divide_up(channels - core, accelerator.cores) * scale_record_bytes, alignment);
    }
    return bytes;
}

std::vector<ConstantNeed> constants_of(const Accelerator& accelerator, const Workload& workload,
                                       const Task& task, const Block& block, Range channels) {
    const Arithmetic& arithmetic = arithmetic_of(task);
    std::vector<ConstantNeed> needs;
    if (!arithmetic.table.empty()) {
        needs.push_back({ConstantRole::Table,
                         {arithmetic.table_id},
                         static_cast<int64_t>(arithmetic.table.size())});
    }
    if (const View* operand = constant_operand(workload, task)) {
        needs.push_back({ConstantRole::Operand,
                         {static_cast<int32_t>(operand->buffer)},
                         round_up(workload.buffers[operand->buffer].size_bytes(), alignment)});
    }
    if (has_weights(task.kind)) {
        const WeightOrder order = order_of(task, block, channels.size());
        const int walk =
            ((static_cast<int>(order.traversal) * 4 + order.dilation_y) * 4 + order.dilation_x) *
                32 +
            order.input_bits;
        const int64_t scales = scale_bytes(accelerator, channels.size());
        const bool apart = has_scales_apart(arithmetic, channels);
        if (apart) {
            const int first = arithmetic.slices_share_scales ? 0 : channels.begin;
            needs.push_back(
                {ConstantRole::Scales, {arithmetic.channels_id, first, channels.size()}, scales});
        }
        needs.push_back({ConstantRole::Weights,
                         {arithmetic.weights_id, apart ? -1 : arithmetic.channels_id,
                          channels.begin, channels.end, order.block_depth, walk},
                         estimated_weight_bytes(accelerator, task, block, channels.size()) +
                             (apart ? 0 : scales)});
    }
    return needs;
}

Packed pack_constant(const Accelerator& accelerator, const Workload& workload, const Task& task,
                     const Block& block, Range channels, ConstantRole role) {
    const Arithmetic& arithmetic = arithmetic_of(task);
    if (role == ConstantRole::Table) {
        return {arithmetic.table};
    }
    if (role == ConstantRole::Operand) {
        return {padded(workload.buffers[constant_operand(workload, task)->buffer].data)};
    }
    std::vector<uint8_t> bytes;
    std::vector<int> sections;
    const auto append = [&](const std::vector<uint8_t>& stream) {
        bytes.insert(bytes.end(), stream.begin(), stream.end());
        sections.push_back(static_cast<int>(stream.size()));
    };
    const bool with_weights = role == ConstantRole::Weights;
    const bool with_scales =
        role == ConstantRole::Scales || !has_scales_apart(arithmetic, channels);
    const WeightOrder order = order_of(task, block, channels.size());
    for (int core = 0; core < accelerator.cores; ++core) {
        append(with_scales ? scale_stream(accelerator, arithmetic.channels, channels, core)
                           : std::vector<uint8_t>{});
        append(with_weights ? weight_stream(accelerator, *arithmetic.weights, order, channels, core)
                            : std::vector<uint8_t>{});
    }
    return {Bytes(std::move(bytes)), std::move(sections)};
}

} // namespace carina::ethos_u
