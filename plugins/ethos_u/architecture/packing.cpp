#include "ethos_u/architecture/packing.hpp"

#include <algorithm>

namespace carina::ethos_u {
namespace {

constexpr int alignment = 16;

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

int64_t estimated_weight_bytes(const Arithmetic& arithmetic, int channels, int64_t padded_count,
                               int streams) {
    const Weights& weights = *arithmetic.weights;
    const int64_t real = int64_t{channels} * weights.height * weights.width * weights.inputs;
    const double bits = static_cast<double>(real) * arithmetic.bits_per_weight +
                        static_cast<double>(padded_count - real) * arithmetic.bits_per_padding;
    return round_up(static_cast<int64_t>(bits / 8) + 1, alignment) + int64_t{alignment} * streams;
}

std::vector<ConstantNeed> constants_of(const Packer& packer, const Workload& workload,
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
        const auto [block_depth, walk, records] = packer.keys(task, block, channels.size());
        const int64_t scales = packer.scale_bytes(block, channels.size());
        const bool apart = has_scales_apart(arithmetic, channels);
        if (apart) {
            const int first = arithmetic.slices_share_scales ? 0 : channels.begin;
            needs.push_back({ConstantRole::Scales,
                             {arithmetic.channels_id, first, channels.size(), records},
                             scales});
        }
        needs.push_back({ConstantRole::Weights,
                         {arithmetic.weights_id, apart ? -1 : arithmetic.channels_id,
                          channels.begin, channels.end, block_depth, walk},
                         packer.weight_bytes(task, block, channels.size()) + (apart ? 0 : scales)});
    }
    return needs;
}

Packed pack_constant(const Packer& packer, const Workload& workload, const Task& task,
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
    const Packer::Streams scales =
        with_scales ? packer.scale_streams(task, block, channels) : Packer::Streams();
    const Packer::Streams weights =
        with_weights ? packer.weight_streams(task, block, channels) : Packer::Streams();
    for (size_t core = 0; core < packer.cores(); ++core) {
        append(scales[core]);
        append(weights[core]);
    }
    return {Bytes(std::move(bytes)), std::move(sections)};
}

} // namespace carina::ethos_u
