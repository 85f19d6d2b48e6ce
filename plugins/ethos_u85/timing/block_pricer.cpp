#include "ethos_u85/timing/block_pricer.hpp"

#include "ethos_u/timing/models.hpp"
#include "ethos_u85/components.hpp"

namespace carina::ethos_u85::timing {
namespace {

/// Weights a cycle: of a standard decoder, of that in a run of zeros, and of the fast one with
/// fields of 8 bits and with shorter ones.
constexpr double standard_rate = 8, zero_rate = 32, fast_rate = 32, short_fast_rate = 64;
constexpr double depthwise_tap_cycles = 0.95;
/// With one copy of its accumulators or of its input, a convolution adds this share of the shorter
/// of the two things that would otherwise overlap.
constexpr double lone_accumulators_share = 0.8, lone_input_share = 0.7;

} // namespace

BlockPricer::BlockPricer(const Machine& machine, const Job& job)
    : machine_(machine), job_(job), data_(data_of(job)), order_(order_of(job.block)),
      walk_(walk_of(machine.accelerator, data_.mode(), order_, job.input.element_bytes)),
      size_(result_shape(job.output.shape, data_.transpose)),
      micro_depth_(micro_depth_of(machine.accelerator, order_)),
      output_per_element_(machine.output_cycles(data_)) {
    input_port_ = machine.port(job.input.memory);
    second_port_ = 1 - input_port_; // `read_operands` sorts the operands by their ports.
    weight_port_ =
        machine.port(multiplies_matrices() && job.second ? job.second->memory : job.weight_memory);
    scale_port_ = machine.port(job.scale_memory);
    output_port_ = machine.port(job.output.memory);
    input_trip_ = machine.reads(job.input).round_trip;
    if (job.second && (streams(data_.mode()) || multiplies_matrices())) {
        input_trip_ = std::max(input_trip_, machine.reads(*job.second).round_trip);
    }
    if (data_.mode() == JobMode::Resize && machine.accelerator.macs >= 1024 &&
        (size_.h < 2 * job.input.shape.h || size_.w < 2 * job.input.shape.w)) {
        output_per_element_ *= 2;
    }
    if (!streams(data_.mode()) && data_.mode() != JobMode::PoolNone) {
        count_steps();
        price_constants();
    }
}

void BlockPricer::count_steps() {
    const int element = job_.input.element_bytes, inputs = job_.input.shape.c;
    const double taps = static_cast<double>(job_.kernel.height) * job_.kernel.width;
    if (!sums_depth()) {
        micro_block_cycles_ =
            taps * element * (data_.mode() == JobMode::Depthwise ? depthwise_tap_cycles : 1);
        return;
    }
    slices_ = divide_up(inputs, walk_.slice);
    if (order_.part_kernel_first) {
        const int group = walk_.group_taps, least = group * 2 / 5;
        const int64_t steps = over_sub_kernels(job_.kernel, [&](int count) {
            return count - count % group +
                   (count % group == 0 ? 0 : std::max(count % group, least));
        });
        micro_block_cycles_ =
            static_cast<double>(steps) * element * round_up(inputs, walk_.pass) / walk_.run;
    } else {
        const auto steps = [&](int channels) {
            return std::max(4, element * divide_up(channels, walk_.run));
        };
        micro_block_cycles_ = taps * ((slices_ - 1) * steps(walk_.slice) +
                                      steps(inputs - (slices_ - 1) * walk_.slice));
    }
    const Accelerator& accelerator = machine_.accelerator;
    const int64_t fitting =
        accelerator.input_buffer_bytes / input_block_bytes(accelerator, job_, walk_);
    doubles_input_ = fitting >= 2;
    doubles_accumulators_ = 2 * accumulator_bytes(job_) <= accelerator.accumulator_buffer_bytes;
    if (std::max(job_.kernel.span_y(), job_.kernel.span_x()) <= sub_kernel_span) {
        refetched_ = std::max(1 - static_cast<double>(fitting) / slices_, 0.0);
    }
}

void BlockPricer::price_constants() {
    const double per_channel = 1.0 / size_.c;
    const Direction& scales = machine_.reads(job_.scale_memory, job_.scale_region);
    scales_ = scales.streamed_byte * (static_cast<double>(job_.scale_bytes) * per_channel);
    scale_fetch_ =
        std::max(scales_.cycles, scales_.bytes * scales.round_trip / machine_.buffers.scales);
    if (job_.weight_bytes == 0) {
        return;
    }
    const Direction& weights = multiplies_matrices() && job_.second
                                   ? machine_.reads(*job_.second)
                                   : machine_.reads(job_.weight_memory, job_.weight_region);
    const double buffer =
        order_.fast ? machine_.buffers.fast_weights : machine_.buffers.standard_weights;
    weights_ = weights.streamed_byte * (static_cast<double>(job_.weight_bytes) * per_channel);
    weight_fetch_ = std::max(weights_.cycles, weights_.bytes * weights.round_trip / buffer);
    weight_wait_ = weights.round_trip;

    const int inputs = sums_depth() ? job_.input.shape.c : 1;
    const auto count = static_cast<double>(padded_weights(walk_, job_.kernel, inputs));
    if (order_.fast) {
        const bool has_short_fields =
            static_cast<double>(job_.weight_bytes) < count * round_up(size_.c, micro_depth_);
        decode_ = decode_padding_ = count / (has_short_fields ? short_fast_rate : fast_rate);
        return;
    }
    const double real = static_cast<double>(job_.kernel.height) * job_.kernel.width * inputs;
    const int decoders = machine_.accelerator.weight_decoders;
    decode_ = (real / standard_rate + (count - real) / zero_rate) / decoders;
    decode_padding_ = count / zero_rate / decoders;
}

BlockPricer::Read BlockPricer::read(const Access& access, int rows, int columns, int depth,
                                    double buffer_bytes) const {
    if (rows == 0 || columns == 0) {
        return {};
    }
    const Direction& direction = machine_.reads(access);
    const int pixel_bytes = depth * access.element_bytes;
    const double pixels = static_cast<double>(rows) * columns;
    const bool is_dense = access.layout == Layout::Dense;
    const Demand demand =
        !is_dense ? direction.run(brick_depth * access.element_bytes * columns) *
                        (static_cast<double>(rows) * divide_up(depth, brick_depth))
        : access.stride_x == pixel_bytes ? direction.run(pixel_bytes * columns) * rows
                                         : direction.run(pixel_bytes) * pixels;
    return {demand, std::max({demand.cycles, demand.bytes / machine_.input_bytes_per_cycle,
                              demand.bytes * direction.round_trip / buffer_bytes,
                              is_dense ? pixels * machine_.calibration.dense_pixel_cycles : 0})};
}

Fetch BlockPricer::fetch(const Extent& y, const Extent& x, int depth) const {
    if (streams(data_.mode()) || data_.mode() == JobMode::PoolNone) {
        return {};
    }
    const int columns = x.sub_kernels == 1 ? x.input : divide_up(x.input, x.sub_kernels),
              rows = y.input * x.sub_kernels;
    const double buffer = machine_.buffers.input;
    const Read last =
        read(job_.input, rows, columns,
             sums_depth() ? job_.input.shape.c - (slices_ - 1) * walk_.slice : depth, buffer);
    const Read slice = slices_ > 1 ? read(job_.input, rows, columns, walk_.slice, buffer) : last;
    return {.input = last.demand + slice.demand * (slices_ - 1),
            .cycles = last.cycles + slice.cycles * (slices_ - 1),
            .first_cycles = slice.cycles / (y.sub_kernels * x.sub_kernels) *
                            machine_.calibration.first_fetch_share};
}

double BlockPricer::read_operands(const Extent& y, const Extent& x, int depth,
                                  BlockCost& cost) const {
    double slowest = 0, latency = 0;
    const auto add = [&](const Access& access, int rows, int columns) {
        const Read part =
            read(access, std::min(rows, access.shape.h), std::min(columns, access.shape.w),
                 std::min(depth, access.shape.c), machine_.buffers.stream);
        Demand& demand = machine_.port(access.memory) == input_port_ ? cost.input : cost.second;
        demand = demand + part.demand;
        slowest = std::max(slowest, part.cycles);
        latency += part.demand.bytes * machine_.reads(access).round_trip / machine_.buffers.stream;
    };
    if (data_.mode() == JobMode::Resize) {
        add(job_.input, 2, divide_up(x.size * job_.input.shape.w, size_.w) + 1);
    } else if (data_.mode() == JobMode::Transfer) {
        add(job_.input, y.size, x.size);
        return slowest;
    } else if (streams(data_.mode()) || data_.mode() == JobMode::PoolNone) {
        add(job_.input, y.size, x.size);
    }
    if (job_.second && !multiplies_matrices()) {
        add(*job_.second, y.size, x.size);
    }
    for (const Access& access : job_.more_inputs) {
        add(access, y.size, x.size);
    }
    return std::max(slowest, latency);
}

/// A dense output leaves 16 channels of a pixel at a time, each piece as a burst of its own, unless
/// the tensor is no deeper than that.
Demand BlockPricer::write(int rows, int columns, int depth) const {
    const Access& access = job_.output;
    const Direction& direction = machine_.writes(job_.output);
    const int brick_bytes = brick_depth * access.element_bytes,
              pixel_bytes = depth * access.element_bytes;
    if (access.layout == Layout::Bricks) {
        return direction.run(brick_bytes * columns) * (rows * divide_up(depth, brick_depth));
    }
    if (depth <= brick_depth && access.stride_x == pixel_bytes) {
        return direction.run(pixel_bytes * columns) * rows;
    }
    const int pieces = (depth - 1) / brick_depth;
    return (direction.run(brick_bytes) * pieces +
            direction.run(pixel_bytes - pieces * brick_bytes)) *
           (rows * columns);
}

/// What the output unit counts: bricks, of which a short last one costs less on the smaller sizes.
int BlockPricer::output_channels(int depth) const {
    const int rest = depth % brick_depth, macs = machine_.accelerator.macs;
    return depth - rest +
           (rest == 0                ? 0
            : rest > 8 || macs > 512 ? brick_depth
            : macs == 512            ? 12
                                     : 8);
}

BlockCost BlockPricer::price(const Extent& y, const Extent& x, int depth,
                             const Fetch& fetched) const {
    const int height = data_.mode() == JobMode::Resize ? 1 : height_of(order_.micro_block),
              width = width_of(order_.micro_block);
    const int micro_blocks = divide_up(y.size, height) * divide_up(x.size, width),
              layers = divide_up(depth, micro_depth_);
    const std::array sizes{y.size, x.size, depth};
    const std::array<int, 3> axes = stored_axes(data_.transpose);
    BlockCost cost{
        .mac = micro_block_cycles_ * micro_blocks * layers,
        .decode = decode_ * depth + decode_padding_ * (layers * micro_depth_ - depth),
        .weight_fetch = weight_fetch_ * depth,
        .input_fetch = fetched.cycles,
        .output = output_per_element_ * micro_blocks * height * width * output_channels(depth),
        .scale_fetch = scale_fetch_ * depth,
        .input = fetched.input,
        .weights = weights_ * depth,
        .scales = scales_ * depth,
        .written = data_.keeps_accumulators ? Demand{}
                                            : write(sizes[axes[0]], sizes[axes[1]], sizes[axes[2]]),
        .first_fetch = fetched.first_cycles};
    cost.write = cost.written.cycles;
    if (multiplies_matrices() && job_.second) {
        const Read columns =
            read(*job_.second, 1, depth, job_.input.shape.c, machine_.buffers.stream);
        cost.weights = columns.demand;
        cost.weight_fetch = columns.cycles;
    }
    const double operands = read_operands(y, x, depth, cost);
    if (streams(data_.mode())) {
        cost.output = data_.mode() == JobMode::Transfer ? 0 : cost.output;
        cost.passage = std::max({operands, cost.output, cost.write});
        cost.passage_cause = cost.passage == cost.output ? Cause::OutputStage
                             : cost.passage == operands  ? Cause::InputFetch
                                                         : Cause::OutputWrite;
        cost.output = cost.write = 0;
        return cost;
    }
    cost.output = std::max(cost.output, operands);
    if (!doubles_input_) {
        const double rest = std::max({cost.mac, cost.decode, cost.weight_fetch});
        cost.input_fetch =
            std::max(cost.input_fetch, rest) + lone_input_share * std::min(cost.input_fetch, rest);
    }
    if (!doubles_accumulators_) {
        cost.passage = std::max(cost.front(), cost.back()) +
                       lone_accumulators_share * std::min(cost.front(), cost.back());
    }
    return cost;
}

Traffic BlockPricer::traffic(const BlockCost& total) const {
    constexpr size_t feature_map = index_of(Purpose::FeatureMap);
    Traffic result;
    result.read[index_of(job_.input.memory)][feature_map] = total.input.bytes;
    Memory across = job_.second.value_or(job_.input).memory; // Of the operands on the other port.
    for (const Access& access : job_.more_inputs) {
        across = machine_.port(access.memory) == second_port_ ? access.memory : across;
    }
    result.read[index_of(across)][feature_map] += total.second.bytes;
    if (multiplies_matrices() && job_.second) {
        result.read[index_of(job_.second->memory)][feature_map] += total.weights.bytes;
    } else {
        result.read[index_of(job_.weight_memory)][index_of(Purpose::Weights)] = total.weights.bytes;
    }
    result.read[index_of(job_.scale_memory)][index_of(Purpose::Scales)] = total.scales.bytes;
    result.written[index_of(job_.output.memory)][feature_map] = total.written.bytes;
    return result;
}

} // namespace carina::ethos_u85::timing

void carina::ethos_u85::register_models(Registry& registry) {
    timing::add_models<timing::Machine, timing::BlockPricer>(registry,
                                                             timing::calibration_options());
}
