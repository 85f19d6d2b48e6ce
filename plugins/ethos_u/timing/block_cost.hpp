// The price of one block of a job, which both timing models add up in their own way.
//
// The pipeline has two halves. The front (input fetch, weight fetch, weight decoder, MAC array)
// works on one block while the back (scale fetch, output unit, write) works on the block before.
//
// Each chip has a `BlockPricer`, made from its `Machine` and a job. Beside what `PortUsers` has, it
// gives the models:
//
//   axis_y, axis_x, channels   how the job is cut into blocks
//   sums_depth                 whether every depth block at a position needs the same input
//   keeps_input, refetch       whether some of that stays in the buffers, and what is fetched again
//   fetch, price               one block's `Fetch` and `BlockCost`
//   fill                       from the start of a job's first fetch until its MAC array can start
//   weight_wait                from the end of the front's last job until the first weights come
//   trailing, completion       from the end of the last block's back until it counts as written
//   traffic                    the bytes of blocks whose demands have been summed
//   drains_between             whether two jobs cannot overlap, whatever BLOCKDEP says
//
// A search calls these for every block that it tries, so the models are templates that inline them.
#pragma once

#include "ethos_u/command_format.hpp"
#include "ethos_u/timing/platform.hpp"

namespace carina::ethos_u::timing {

/// One block's extent along y or x.
struct Extent {
    int size = 0;  ///< Output pixels.
    int input = 0; ///< Input pixels, without padding, summed over the sub-kernels.
    int sub_kernels = 1;

    bool operator==(const Extent&) const = default;
};

/// How a job is cut along y or x.
struct Axis {
    int output = 0, input = 0, block = 0;
    int span = 1, stride = 1, pad = 0;
    int upscale_shift = 0;

    [[nodiscard]] int blocks() const { return output <= block ? 1 : divide_up(output, block); }
    [[nodiscard]] Extent extent(int index) const {
        Extent result{.size = std::min(block, output - index * block), .sub_kernels = 0};
        const int origin = index * block * stride - pad;
        for (int tap = 0; tap < span; tap += sub_kernel_span) {
            const int reach = (result.size - 1) * stride + std::min(span - tap, sub_kernel_span);
            const int first = std::max(origin + tap, 0) >> upscale_shift;
            const int end = (origin + tap + reach + upscale_shift) >> upscale_shift;
            result.input += std::max(std::min(end, input) - first, 0);
            ++result.sub_kernels;
        }
        return result;
    }
};

/// Bringing one block's input into the input buffers.
struct Fetch {
    Demand input, second;
    double cycles = 0;       ///< Through the ports and into the buffers.
    double first_cycles = 0; ///< Of the first input block alone.
    double round_trips = 0;  ///< The latencies of all its input blocks.
};

/// The cycles of each unit on one block.
struct BlockCost {
    double mac = 0, decode = 0, weight_fetch = 0, input_fetch = 0;
    double output = 0, scale_fetch = 0, write = 0;
    Demand input, second, weights, scales, written;
    /// The whole block's time, where its units take turns or it passes straight through them.
    double passage = 0;
    Cause passage_cause = Cause::OutputStage;
    double first_fetch = 0; ///< Until the MAC array can start, without the round trip.

    [[nodiscard]] double front() const {
        return std::max({mac, decode, weight_fetch, input_fetch, passage});
    }
    [[nodiscard]] double back() const { return std::max({output, scale_fetch, write}); }
    /// How much shorter the front is once the first input block is in its buffer.
    [[nodiscard]] double head_start() const {
        return front() - std::max({mac, decode, weight_fetch, input_fetch - first_fetch, passage});
    }
};

/// The port behind each of a block's demands, and what follows from that.
class PortUsers {
public:
    /// What the front's work on one block and the back's on another ask of the ports.
    [[nodiscard]] PortLoads load(const BlockCost& front, const BlockCost& back) const {
        // Branches, not indices, so that the sums stay in registers.
        PortLoad near;
        PortLoad far;
        const auto add = [&](size_t port, const Demand& demand) {
            port == 0 ? near.add_read(demand) : far.add_read(demand);
        };
        add(input_port_, front.input);
        add(second_port_, front.second);
        add(weight_port_, front.weights);
        add(scale_port_, back.scales);
        output_port_ == 0 ? near.add_write(back.written) : far.add_write(back.written);
        return {near, far};
    }
    /// What holds up that work most: a unit, or a port's heaviest user.
    [[nodiscard]] Cause cause(const BlockCost& front, const BlockCost& back) const;
    [[nodiscard]] Cause heaviest_user(size_t port, const BlockCost& front,
                                      const BlockCost& back) const;

protected:
    size_t input_port_ = 0, second_port_ = 0, weight_port_ = 0, scale_port_ = 0, output_port_ = 0;
};

inline Cause PortUsers::heaviest_user(size_t port, const BlockCost& front,
                                      const BlockCost& back) const {
    const auto on = [port](size_t used, const Demand& demand) {
        return used == port ? demand.cycles : 0;
    };
    const double inputs = on(input_port_, front.input) + on(second_port_, front.second);
    const double constants = on(weight_port_, front.weights) + on(scale_port_, back.scales);
    if (on(output_port_, back.written) > std::max(inputs, constants)) {
        return Cause::OutputWrite;
    }
    return constants > inputs ? Cause::WeightFetch : Cause::InputFetch;
}

inline Cause PortUsers::cause(const BlockCost& front, const BlockCost& back) const {
    const double slowest = std::max(front.front(), back.back());
    const PortLoads loads = load(front, back);
    if (std::max(loads[0].cycles(), loads[1].cycles()) > slowest) {
        return heaviest_user(loads[1].cycles() > loads[0].cycles() ? 1 : 0, front, back);
    }
    return slowest == front.passage && slowest > 0 ? front.passage_cause
           : slowest == front.mac                  ? Cause::Mac
           : slowest == back.output                ? Cause::OutputStage
           : slowest == front.decode               ? Cause::WeightDecode
           : slowest == front.input_fetch          ? Cause::InputFetch
           : slowest == back.write                 ? Cause::OutputWrite
                                                   : Cause::WeightFetch;
}

/// Adds the demands of `times` blocks to a running total.
inline void add_demands(BlockCost& total, const BlockCost& block, double times) {
    total.input = total.input + block.input * times;
    total.second = total.second + block.second * times;
    total.weights = total.weights + block.weights * times;
    total.scales = total.scales + block.scales * times;
    total.written = total.written + block.written * times;
}

} // namespace carina::ethos_u::timing
