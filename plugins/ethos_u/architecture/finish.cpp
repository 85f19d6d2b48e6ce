#include "ethos_u/architecture/finish.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace carina::ethos_u {
namespace {

/// A brick is read and written whole, so a written slice must end where a brick or the pixel does.
bool suits_bricks(const View& view, const Buffer& buffer, bool written) {
    if (!follows_pixels(view, buffer) ||
        (view.shape.w > 1 && view.stride_x != buffer.pixel_bytes())) {
        return false;
    }
    const int64_t first_byte = view.offset % buffer.pixel_bytes();
    const int64_t end = first_byte / size_of(view.type) + view.shape.c;
    return first_byte % (int64_t{brick_depth} * size_of(view.type)) == 0 &&
           (!written || end % brick_depth == 0 || end == buffer.shape.c);
}

void find_layouts(Workload& workload) {
    for (Buffer& buffer : workload.buffers) {
        buffer.may_be_bricks = buffer.role == BufferRole::Temporary && !buffer.tensor;
    }
    for (const Task& task : workload.tasks) {
        for (const auto* views : {&task.inputs, &task.outputs}) {
            const bool written = views == &task.outputs;
            for (const View& view : *views) {
                Buffer& buffer = workload.buffers[view.buffer];
                buffer.may_be_bricks = buffer.may_be_bricks && suits_bricks(view, buffer, written);
            }
        }
    }
}

/// Every stripe needs a real input row, and with upscaling must start on an even upscaled row.
int row_granule_of(const Task& task) {
    const Kernel& kernel = task.kernel;
    const Shape4& shape = task.output().shape;
    if (task.kind == TaskKind::Other) {
        return shape.n > 1 ? 0 : 1;
    }
    const int input_height = task.inputs[0].shape.h;
    const int granule = kernel.upscale == Upscale::None ? 1 : 2;
    const int last = (shape.h - 1) / granule * granule;
    const bool uncut = shape.n > 1 ||
                       (kernel.upscale == Upscale::Nearest && kernel.pad_top % 2 != 0) ||
                       (kernel.repeats_edge && kernel.span_y() > 2) ||
                       reach_y(kernel, input_height, {0, granule}).input.empty() ||
                       reach_y(kernel, input_height, {last, shape.h}).input.empty();
    return uncut ? 0 : granule;
}

/// An average that divides by its count works otherwise where it has no padding.
bool allows_strips(const Task& task) {
    const int width = task.output().shape.w;
    return task.kind != TaskKind::Other && task.kernel.upscale == Upscale::None &&
           !task.kernel.repeats_edge && !arithmetic_of(task).divides_by_count &&
           task.output().shape.n == 1 &&
           std::all_of(task.inputs.begin() + 1, task.inputs.end(), [&](const View& view) {
               return view.shape.w == 1 || view.shape.w == width;
           });
}

template <class T> std::string_view bytes_of(const std::vector<T>& values) {
    return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

/// Gives equal contents equal numbers.
class Numbering {
public:
    explicit Numbering(const Packer& packer) : packer_(packer) {}

    void number(Arithmetic& arithmetic, TaskKind kind) {
        if (!arithmetic.table.empty()) {
            arithmetic.table_id =
                tables_.try_emplace(arithmetic.table.text(), tables_.size()).first->second;
        }
        if (!arithmetic.weights) {
            return;
        }
        std::vector<int64_t> scales;
        for (const auto& [bias, scale] : arithmetic.channels) {
            scales.insert(scales.end(), {bias, int64_t{scale.multiplier} << 8 | scale.shift});
        }
        arithmetic.channels_id =
            scales_.try_emplace(std::move(scales), scales_.size()).first->second;
        arithmetic.weights_id = number_weights(arithmetic, kind);
        Known& known = weights_[static_cast<size_t>(arithmetic.weights_id)];
        known.has_other_scales |= known.channels_id != arithmetic.channels_id;
        arithmetic.weights = known.weights;
        arithmetic.bits_per_weight = known.density.bits_per_weight;
        arithmetic.bits_per_padding = known.density.bits_per_padding;
    }

    /// Small weights are packed with each set of scales, which costs less than a second transfer.
    [[nodiscard]] bool is_shared(const Arithmetic& arithmetic) const {
        constexpr size_t least_shared = 128;
        return arithmetic.weights && arithmetic.weights->values.size() >= least_shared &&
               weights_[static_cast<size_t>(arithmetic.weights_id)].has_other_scales;
    }

private:
    struct Known {
        std::shared_ptr<const Weights> weights;
        WeightDensity density;
        int channels_id = 0;
        bool has_other_scales = false;
    };

    int number_weights(const Arithmetic& arithmetic, TaskKind kind) {
        constexpr size_t sample_bytes = 512;
        const Weights& weights = *arithmetic.weights;
        std::vector<int>& alike = by_sample_[bytes_of(weights.values).substr(0, sample_bytes)];
        for (const int id : alike) {
            const auto& known = weights_[static_cast<size_t>(id)].weights;
            if (known == arithmetic.weights || *known == weights) {
                return id;
            }
        }
        alike.push_back(static_cast<int>(weights_.size()));
        weights_.push_back({arithmetic.weights,
                            packer_.density(weights, kind == TaskKind::Depthwise),
                            arithmetic.channels_id});
        return alike.back();
    }

    const Packer& packer_;
    std::vector<Known> weights_;
    std::unordered_map<std::string_view, std::vector<int>> by_sample_;
    std::unordered_map<std::string_view, int> tables_;
    std::map<std::vector<int64_t>, int> scales_;
};

/// Shared records need a transfer of their own, so two slices must save more than its latency.
bool slices_share_scales(const Packer& packer, const Target& target,
                         const std::vector<ChannelScale>& channels) {
    const Port& port = target.memory.weight_port();
    const double latency_bytes = port.read_latency * port.clock_scale * target.chip.beat_bytes;
    const int64_t saved_bytes = packer.scale_bytes({}, static_cast<int>(channels.size())) / 2;
    return static_cast<double>(saved_bytes) > latency_bytes &&
           std::ranges::adjacent_find(channels, std::not_equal_to{}) == channels.end();
}

/// Tasks that read equal constants read the first of them.
void merge_constants(Workload& workload) {
    std::unordered_map<std::string_view, BufferId> first;
    for (Task& task : workload.tasks) {
        for (View& view : task.inputs) {
            if (const Buffer& buffer = workload.buffers[view.buffer];
                buffer.role == BufferRole::Constant) {
                view.buffer = first.try_emplace(buffer.data.text(), view.buffer).first->second;
            }
        }
    }
}

} // namespace

Workload finish_workload(const Packer& packer, const Target& target, Workload workload) {
    merge_constants(workload);
    find_layouts(workload);
    Numbering numbering(packer);
    std::vector<std::shared_ptr<Arithmetic>> details;
    for (Task& task : workload.tasks) {
        if (task.on_npu()) {
            task.row_granule = row_granule_of(task);
            task.allows_strips = allows_strips(task);
            task.depth_granule = has_weights(task.kind) ? brick_depth : 0;
            details.push_back(std::make_shared<Arithmetic>(arithmetic_of(task)));
            numbering.number(*details.back(), task.kind);
            task.detail = details.back();
        }
    }
    for (const auto& detail : details) {
        detail->shares_weights = numbering.is_shared(*detail);
        detail->slices_share_scales = slices_share_scales(packer, target, detail->channels);
    }
    return workload;
}

} // namespace carina::ethos_u
