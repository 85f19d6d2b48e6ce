// What all the blocks of a job have in common, and their traffic.
#include "ethos_u55_u65/timing/block_pricer.hpp"

namespace carina::ethos_u::timing {
namespace {

int log2_of(int power_of_two) {
    return std::countr_zero(static_cast<unsigned>(power_of_two));
}

double arithmetic_rate(const OutputRates& rates, const Job& job) {
    if (!is_elementwise(job.kind)) {
        if (job.accumulator_bits == 40) {
            return rates.multiply;
        }
        return job.kind == TaskKind::MaxPool ? rates.max_pool : rates.other;
    }
    if (job.input.element_bytes == 4) {
        return has_two_operands(job.kind) ? rates.binary_32 : rates.unary_32;
    }
    if (job.kind == TaskKind::Multiply) {
        return job.output.element_bytes == 4 ? rates.multiply_to_32 : rates.multiply;
    }
    if (job.kind == TaskKind::Add || job.kind == TaskKind::Subtract) {
        return job.wide_scaling ? rates.add_wide : rates.add_narrow;
    }
    return rates.other;
}

double output_rate(const OutputRates& rates, const Job& job) {
    const double activation = job.table ? rates.table : job.clamps ? rates.clamp : 0;
    return std::max(arithmetic_rate(rates, job), activation);
}

/// The sum of `steps(taps)` over the sub-kernels, and their count.
template <class Steps> std::pair<int, int> over_sub_kernels(const Kernel& kernel, Steps steps) {
    if (kernel.span_y() <= sub_kernel_span && kernel.span_x() <= sub_kernel_span) {
        return {steps(kernel.height * kernel.width), 1};
    }
    const int height = std::max(1, sub_kernel_span / kernel.dilation_y);
    const int width = std::max(1, sub_kernel_span / kernel.dilation_x);
    int total = 0;
    for (const auto& [h, rows] :
         {std::pair(height, kernel.height / height), std::pair(kernel.height % height, 1)}) {
        for (const auto& [w, columns] :
             {std::pair(width, kernel.width / width), std::pair(kernel.width % width, 1)}) {
            total += h * w == 0 ? 0 : steps(h * w) * rows * columns;
        }
    }
    return {total, divide_up(kernel.height, height) * divide_up(kernel.width, width)};
}

} // namespace

BlockPricer::BlockPricer(const Machine& machine, const Job& job)
    : machine_(machine), job_(job), output_(machine.writes(job.output)),
      sums_depth_(carina::sums_depth(job.kind)),
      shift_y_(log2_of(machine.accelerator.micro_height)),
      shift_x_(log2_of(machine.accelerator.micro_width)),
      shift_depth_(log2_of(machine.accelerator.micro_depth)),
      buffer_share_(sums_depth_ ? 1 : machine.per_core),
      output_per_element_(output_rate(machine.accelerator.output, job)) {
    input_port_ = machine.port(job.input.memory);
    second_port_ = job.second ? machine.port(job.second->memory) : input_port_;
    weight_port_ = machine.port(job.weight_memory);
    scale_port_ = machine.port(job.scale_memory);
    output_port_ = machine.port(job.output.memory);
    input_trip_ = std::max(machine.reads(job.input).round_trip,
                           machine.reads(job.second ? *job.second : job.input).round_trip);
    // A 2x2 micro-block runs a one-dimensional convolution as 1x4.
    if (shift_y_ == 1 && job.kind == TaskKind::Convolution && job.output.shape.h == 1 &&
        job.kernel.height == 1 && job.output.shape.w % 2 == 0) {
        shift_y_ = 0;
        shift_x_ = 2;
    }
    if (!is_elementwise(job.kind)) {
        count_steps();
    }
    const double per_channel = 1.0 / job.output.shape.c;
    const Direction& weights = machine.reads(job.weight_memory, job.weight_region);
    weights_ = weights.streamed_byte * (static_cast<double>(job.weight_bytes) * per_channel);
    weight_fetch_ =
        std::max(weights_.cycles, weights_.bytes * weights.round_trip * machine.per_weight_ahead);
    const Direction& scales = machine.reads(job.scale_memory, job.scale_region);
    scales_ = scales.streamed_byte * (static_cast<double>(job.scale_bytes) * per_channel);
    scale_fetch_ = std::max(scales_.cycles, scales_.bytes * scales.round_trip * machine.per_core /
                                                Machine::scales_ahead_bytes);
}

/// A step of one micro-block takes four cycles, and the array takes a step's weights no faster
/// than `weight_step_cycles`, however few micro-blocks use them.
void BlockPricer::count_steps() {
    const Accelerator& accelerator = machine_.accelerator;
    const bool wide = job_.input.element_bytes == 2;
    stall_cycles_ = job_.accumulator_bits == 40 ? accelerator.accumulator_40_stall
                                                : accelerator.accumulator_stall;
    if (job_.kind == TaskKind::MaxPool || job_.kind == TaskKind::AveragePool) {
        const auto [taps, count] =
            over_sub_kernels(job_.kernel, [](int size) { return std::max(size, 4); });
        steps_ = taps;
        passes_ = count;
        step_cycles_ = wide && !smallest_array() ? 2 : 1;
        stall_cycles_ = 0;
        return;
    }
    const bool depthwise = job_.kind == TaskKind::Depthwise;
    const bool by_taps =
        job_.kind == TaskKind::Convolution && job_.block.order == part_kernel_first;
    const int tap_shift = depthwise ? 2 : by_taps ? (wide ? 1 : 2) : 0;
    const auto [steps, count] =
        over_sub_kernels(job_.kernel, [&](int taps) { return cover(taps, tap_shift); });
    int groups = 1;
    int group_channels = 1;
    if (sums_depth_) {
        const int slice_shift = wide || by_taps ? 4 : 5;
        slice_depth_ = 1 << slice_shift;
        slices_ = cover(job_.input.shape.c, slice_shift);
        keeps_input_ = count == 1 && slices_ <= 2;
        groups = by_taps ? cover(job_.input.shape.c, 3) : slices_;
        group_channels = by_taps ? 8 : slice_depth_;
    }
    steps_ = static_cast<double>(steps) * groups;
    passes_ = static_cast<double>(count) * groups;
    step_cycles_ = depthwise && wide ? 8 : 4;
    least_step_cycles_ = accelerator.weight_step_cycles;
    if (has_weights(job_.kind)) {
        decode_per_channel_ = steps_ * (group_channels << tap_shift) * machine_.cycles_per_weight;
    }
}

Traffic BlockPricer::traffic(const BlockCost& total) const {
    constexpr size_t feature_map = index_of(Purpose::FeatureMap);
    Traffic result;
    result.read[index_of(job_.input.memory)][feature_map] = total.input.bytes;
    if (job_.second) {
        result.read[index_of(job_.second->memory)][feature_map] += total.second.bytes;
    }
    result.read[index_of(job_.weight_memory)][index_of(Purpose::Weights)] = total.weights.bytes;
    result.read[index_of(job_.scale_memory)][index_of(Purpose::Scales)] = total.scales.bytes;
    result.written[index_of(job_.output.memory)][feature_map] = total.written.bytes;
    return result;
}

} // namespace carina::ethos_u::timing
