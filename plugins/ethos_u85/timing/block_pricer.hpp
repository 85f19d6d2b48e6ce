// What one block of a job costs on this chip; block_cost.hpp explains the interface.
#pragma once

#include "ethos_u/timing/block_cost.hpp"
#include "ethos_u85/geometry.hpp"
#include "ethos_u85/timing/machine.hpp"

namespace carina::ethos_u85::timing {

using ethos_u::timing::Axis;

class BlockPricer : public PortUsers {
public:
    BlockPricer(const Machine& machine, const Job& job);

    [[nodiscard]] Axis axis_y() const {
        return {size_.h,
                job_.input.shape.h,
                job_.block.height,
                job_.kernel.span_y(),
                job_.kernel.stride_y,
                job_.kernel.pad_top,
                upscale_shift()};
    }
    [[nodiscard]] Axis axis_x() const {
        return {size_.w,
                job_.input.shape.w,
                job_.block.width,
                job_.kernel.span_x(),
                job_.kernel.stride_x,
                job_.kernel.pad_left,
                upscale_shift()};
    }
    [[nodiscard]] int channels() const { return size_.c; }
    [[nodiscard]] bool sums_depth() const { return ethos_u85::sums_depth(data_.mode()); }
    [[nodiscard]] bool keeps_input() const { return refetched_ < 1; }

    [[nodiscard]] Fetch fetch(const Extent& y, const Extent& x, int depth) const;
    [[nodiscard]] Fetch refetch(const Fetch& first) const {
        return {.input = first.input * refetched_, .cycles = first.cycles * refetched_};
    }
    [[nodiscard]] BlockCost price(const Extent& y, const Extent& x, int depth,
                                  const Fetch& fetched) const;

    [[nodiscard]] double fill(const BlockCost& first) const {
        return input_trip_ + first.first_fetch;
    }
    [[nodiscard]] double weight_wait() const { return weight_wait_; }
    [[nodiscard]] double trailing(const BlockCost& last) const {
        return (machine_.calibration.last_block_share - 1) * last.back();
    }
    [[nodiscard]] double completion() const {
        return data_.keeps_accumulators ? 0
                                        : machine_.writes(job_.output).round_trip +
                                              machine_.calibration.completion_cycles;
    }
    [[nodiscard]] Traffic traffic(const BlockCost& total) const;
    static bool drains_between(const Job& /*earlier*/, const Job& /*later*/) { return false; }

private:
    struct Read {
        Demand demand;
        double cycles = 0;
    };

    [[nodiscard]] int upscale_shift() const { return job_.kernel.upscale == Upscale::None ? 0 : 1; }
    [[nodiscard]] bool multiplies_matrices() const {
        return data_.mode() == JobMode::MatrixProduct;
    }
    void count_steps();
    void price_constants();
    [[nodiscard]] Read read(const Access& access, int rows, int columns, int depth,
                            double buffer_bytes) const;
    /// The operands that are read as the results go out.
    double read_operands(const Extent& y, const Extent& x, int depth, BlockCost& cost) const;
    [[nodiscard]] Demand write(int rows, int columns, int depth) const;
    [[nodiscard]] int output_channels(int depth) const;

    const Machine& machine_;
    const Job& job_;
    JobData data_;
    BlockOrder order_;
    Walk walk_;
    Shape4 size_; ///< Of the result, before any transposition.
    int micro_depth_ = 1, slices_ = 1;
    double refetched_ = 1; ///< The share of a position's input that a later depth block reads.
    bool doubles_input_ = true, doubles_accumulators_ = true; ///< The buffers hold two blocks.
    double micro_block_cycles_ = 0, output_per_element_ = 0, input_trip_ = 0, weight_wait_ = 0;
    /// Per output channel.
    Demand weights_, scales_;
    double weight_fetch_ = 0, scale_fetch_ = 0, decode_ = 0, decode_padding_ = 0;
};

} // namespace carina::ethos_u85::timing
