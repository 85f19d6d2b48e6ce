// What one block of a job costs on these chips; block_cost.hpp explains the interface.
#pragma once

#include "ethos_u/timing/block_cost.hpp"
#include "ethos_u55_u65/registers.hpp"
#include "ethos_u55_u65/timing/machine.hpp"

#include <bit>

namespace carina::ethos_u::timing {

class BlockPricer : public PortUsers {
public:
    BlockPricer(const Machine& machine, const Job& job);

    [[nodiscard]] Axis axis_y() const {
        return {job_.output.shape.h,  job_.input.shape.h,  job_.block.height, job_.kernel.span_y(),
                job_.kernel.stride_y, job_.kernel.pad_top, upscale_shift()};
    }
    [[nodiscard]] Axis axis_x() const {
        return {job_.output.shape.w,  job_.input.shape.w,   job_.block.width, job_.kernel.span_x(),
                job_.kernel.stride_x, job_.kernel.pad_left, upscale_shift()};
    }
    [[nodiscard]] int channels() const { return job_.output.shape.c; }
    [[nodiscard]] bool sums_depth() const { return sums_depth_; }
    /// Whether the input of a position fits the two input buffers, so that it is fetched once.
    [[nodiscard]] bool keeps_input() const { return keeps_input_; }

    [[nodiscard]] static Fetch refetch(const Fetch& /*first*/) { return {}; }
    [[nodiscard]] Fetch fetch(const Extent& y, const Extent& x, int depth) const;
    [[nodiscard]] BlockCost price(const Extent& y, const Extent& x, int depth,
                                  const Fetch& fetched) const;

    [[nodiscard]] double fill(const BlockCost& first) const {
        return input_trip_ + first.first_fetch;
    }
    [[nodiscard]] static double weight_wait() { return 0; }
    /// With no block behind it, a block's write follows its output stage instead of overlapping it.
    [[nodiscard]] static double trailing(const BlockCost& last) {
        return std::min(last.output, last.write);
    }
    [[nodiscard]] double completion() const {
        return output_.round_trip + machine_.calibration.completion_cycles;
    }

    /// Whether one job's input buffers lie in the other's accumulators.
    static bool drains_between(const Job& a, const Job& b) {
        return a.accumulators_start > 0 && b.accumulators_start > 0 &&
               (a.input_buffers_end > b.accumulators_start ||
                b.input_buffers_end > a.accumulators_start);
    }

    [[nodiscard]] Traffic traffic(const BlockCost& total) const;

private:
    struct Read {
        Demand demand;
        double cycles = 0;
    };

    [[nodiscard]] int upscale_shift() const { return job_.kernel.upscale == Upscale::None ? 0 : 1; }
    /// The U55-32's, whose micro-block is 4 deep.
    [[nodiscard]] bool smallest_array() const { return shift_depth_ == 2; }
    void count_steps();
    [[nodiscard]] Read read(const Access& access, int rows, int columns, int depth) const;
    [[nodiscard]] Demand write(int rows, int columns, int depth) const;
    [[nodiscard]] double mac_cycles(int rows, int columns, int layers) const;

    const Machine& machine_;
    const Job& job_;
    const Direction& output_;

    bool sums_depth_ = false, keeps_input_ = false;
    int shift_y_ = 0, shift_x_ = 0, shift_depth_ = 0; ///< log2 of the micro-block.
    int slice_depth_ = 0, slices_ = 1;                ///< Of the input, if `sums_depth_`.
    /// For one layer of micro-blocks: the MAC array's steps, and its passes over a sub-kernel.
    double steps_ = 0, passes_ = 0;
    int step_cycles_ = 0, least_step_cycles_ = 0, stall_cycles_ = 0;
    double buffer_share_ = 1; ///< Of the input, that one core takes into its buffers.
    double decode_per_channel_ = 0, output_per_element_ = 0, input_trip_ = 0;
    /// Per output channel.
    Demand weights_, scales_;
    double weight_fetch_ = 0, scale_fetch_ = 0;
};

/// The count of 2^shift that covers `value`.
constexpr int cover(int value, int shift) {
    return (value + (1 << shift) - 1) >> shift;
}

inline constexpr int brick_shift = std::countr_zero(unsigned{brick_depth});

inline BlockPricer::Read BlockPricer::read(const Access& access, int rows, int columns,
                                           int depth) const {
    if (columns == 0) {
        return {};
    }
    const Direction& direction = machine_.reads(access);
    const int pixel_bytes = depth * access.element_bytes;
    const double pixels = static_cast<double>(rows) * columns;
    // An input buffer takes eight bytes a cycle, also behind a wider port.
    double pixel_cycles = cover(pixel_bytes, 3) * buffer_share_;
    Demand demand;
    if (access.layout == Layout::Bricks) {
        demand = direction.run(brick_depth * access.element_bytes * columns) *
                 (static_cast<double>(rows) * cover(depth, brick_shift));
    } else {
        demand = access.stride_x == pixel_bytes ? direction.run(pixel_bytes * columns) * rows
                                                : direction.run(pixel_bytes) * pixels;
        pixel_cycles = std::max(pixel_cycles, machine_.calibration.dense_pixel_cycles);
    }
    return {demand, std::max(demand.cycles, pixels * pixel_cycles)};
}

/// A dense output leaves the output unit one brick's channels a core at a time.
inline Demand BlockPricer::write(int rows, int columns, int depth) const {
    const Access& access = job_.output;
    if (access.layout == Layout::Bricks) {
        return output_.run(brick_depth * access.element_bytes * columns) *
               (rows * cover(depth, brick_shift));
    }
    const int pixel_bytes = depth * access.element_bytes;
    if (depth <= brick_depth && access.stride_x == pixel_bytes) {
        return output_.run(pixel_bytes * columns) * rows;
    }
    const int piece = std::min(64, brick_depth * access.element_bytes * machine_.accelerator.cores);
    const int pieces = (pixel_bytes - 1) >> std::countr_zero(static_cast<unsigned>(piece));
    return (output_.run(piece) * pieces + output_.run(pixel_bytes - pieces * piece)) *
           (rows * columns);
}

inline Fetch BlockPricer::fetch(const Extent& y, const Extent& x, int depth) const {
    const int sub_kernels = y.sub_kernels * x.sub_kernels;
    const int columns = x.sub_kernels == 1 ? x.input : divide_up(x.input, x.sub_kernels);
    const int rows = y.input * x.sub_kernels;
    const int whole_slices = slices_ - 1;
    const Read last = read(job_.input, rows, columns,
                           sums_depth_ ? job_.input.shape.c - whole_slices * slice_depth_ : depth);
    Fetch result{.input = last.demand,
                 .cycles = last.cycles,
                 .first_cycles = last.cycles,
                 .round_trips = input_trip_ * slices_ * sub_kernels};
    if (whole_slices > 0) {
        const Read slice = read(job_.input, rows, columns, slice_depth_);
        result.input = result.input + slice.demand * whole_slices;
        result.cycles += slice.cycles * whole_slices;
        result.first_cycles = slice.cycles;
    }
    if (sub_kernels > 1) {
        result.first_cycles /= sub_kernels;
    }
    if (job_.second) {
        const Shape4& shape = job_.second->shape;
        const Read second = read(*job_.second, std::min(y.size, shape.h), std::min(x.size, shape.w),
                                 std::min(depth, shape.c));
        result.second = second.demand;
        result.first_cycles = result.cycles += second.cycles;
    }
    return result;
}

/// For so many micro-blocks a core. With one in each layer, the same accumulators are hit back
/// to back, and the array stalls.
inline double BlockPricer::mac_cycles(int rows, int columns, int layers) const {
    const int area = rows * columns;
    double cycles = std::max(least_step_cycles_, step_cycles_ * area) * steps_ * layers;
    if (area == 1) {
        cycles += stall_cycles_ * (layers == 1 ? steps_ : (steps_ - passes_) * layers);
    }
    if (smallest_array() && job_.accumulator_bits == 40 && layers > 1 &&
        (rows == 1 || columns == 1)) {
        cycles += stall_cycles_ * passes_ * layers;
    }
    return cycles;
}

inline BlockCost BlockPricer::price(const Extent& y, const Extent& x, int depth,
                                    const Fetch& fetched) const {
    const int rows = cover(y.size, shift_y_);
    const int columns = cover(x.size, shift_x_);
    // Two cores take alternate channels, and each fills whole micro-blocks.
    const int cores = machine_.accelerator.cores;
    const int layers = cover(depth, shift_depth_ + cores - 1);
    const int core_channels = layers << shift_depth_;
    const int pixels =
        is_elementwise(job_.kind) ? y.size * x.size : (rows * columns) << (shift_y_ + shift_x_);
    const double mac = mac_cycles(rows, columns, layers);
    const Demand written = write(y.size, x.size, depth);
    // With two input buffers, one is refilled only when the MAC array has finished with it.
    const double turns = (fetched.round_trips + fetched.cycles + mac) / 2;
    return {.mac = mac,
            .decode = decode_per_channel_ * core_channels,
            .weight_fetch = weight_fetch_ * depth,
            .input_fetch = std::max(fetched.cycles, turns),
            .output = output_per_element_ * (pixels * core_channels * cores),
            .scale_fetch = scale_fetch_ * depth,
            .write = written.cycles,
            .input = fetched.input,
            .second = fetched.second,
            .weights = weights_ * depth,
            .scales = scales_ * depth,
            .written = written,
            .first_fetch = fetched.first_cycles};
}

} // namespace carina::ethos_u::timing
