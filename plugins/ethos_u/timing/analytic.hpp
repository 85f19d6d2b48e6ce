// The analytic model: a job's cycles in closed form. Along each axis a job has whole blocks and a
// last one, so a handful of prices cover all its blocks. Each position is taken to follow one
// like itself, and each job a job like itself.
#pragma once

#include "ethos_u/timing/block_cost.hpp"

#include <carina/overlap.hpp>

namespace carina::ethos_u::timing {

struct Alike {
    Extent extent;
    int count = 0;
};

/// All blocks but the last, as the middle one of them; then the last.
inline std::array<Alike, 2> classes_of(const Axis& axis) {
    const int others = axis.blocks() - 1;
    return {Alike{others > 0 ? axis.extent(others / 2) : Extent{}, others},
            Alike{axis.extent(others), 1}};
}

/// Calls `take(block, before, count)` for each class of blocks, the job's first block first and
/// its last last.
template <class BlockPricer, class Take>
void for_each_class(const BlockPricer& pricer, const Job& job, Take take) {
    const int depth = std::min(job.block.depth, pricer.channels());
    const int whole = pricer.channels() / depth;
    const int rest = pricer.channels() % depth;
    const auto columns = classes_of(pricer.axis_x());
    for (const auto& [y, count_y] : classes_of(pricer.axis_y())) {
        for (const auto& [x, count_x] : columns) {
            const double positions = static_cast<double>(count_y) * count_x;
            if (positions == 0) {
                continue;
            }
            const Fetch fetched = pricer.fetch(y, x, depth);
            const Fetch again = pricer.keeps_input() ? pricer.refetch(fetched) : fetched;
            const BlockCost first = pricer.price(y, x, depth, fetched);
            if (rest == 0 && (whole == 1 || !pricer.keeps_input())) {
                take(first, first, positions * whole);
                continue;
            }
            const BlockCost last =
                rest == 0 ? first
                          : pricer.price(y, x, rest,
                                         pricer.sums_depth() ? again : pricer.fetch(y, x, rest));
            take(first, last, positions);
            if (whole > 1) {
                take(pricer.price(y, x, depth, again), first, positions * (whole - 1));
            }
            if (rest > 0) {
                take(last, first, positions);
            }
        }
    }
}

/// The blocks of a job, added up.
struct Sum {
    double stage_conflict = 0;
    double blocks = 0, steps = 0;
    PortLoads load;
    double fill = 0, head_start = 0;
    double first_saving = 0; ///< By how much the first step is shorter with the back idle.
    double last_step = 0, back_before_last = 0, last_back = 0, trailing = 0;
    double largest_share = 0;
    Cause cause = Cause::Mac; ///< Of the class of blocks with that share of the steps.

    template <class BlockPricer>
    void add(const BlockPricer& pricer, const BlockCost& block, const BlockCost& before,
             double count) {
        const double block_front = block.front();
        const PortLoads ports = pricer.load(block, before);
        last_back = block.back();
        back_before_last = before.back();
        last_step = std::max({block_front, back_before_last, ports[0].cycles(), ports[1].cycles()});
        trailing = pricer.trailing(block);
        if (blocks == 0) {
            fill = pricer.fill(block);
            head_start = block.head_start();
            const PortLoads alone = pricer.load(block, {});
            first_saving = last_step -
                           std::max({block_front, alone[0].cycles(), alone[1].cycles()}) +
                           stage_conflict * std::min(block_front, back_before_last);
        }
        if (last_step * count > largest_share) {
            largest_share = last_step * count;
            cause = pricer.cause(block, before);
        }
        blocks += count;
        steps += (last_step + stage_conflict * std::min(block_front, back_before_last)) * count;
        load[0].add(ports[0], count);
        load[1].add(ports[1], count);
    }
};

template <class Machine, class BlockPricer> class Analytic : public PerformanceModel {
public:
    explicit Analytic(const Settings& settings) : machine_(settings) {}

    [[nodiscard, gnu::flatten]] Cost cost(const Job& job) const override {
        const BlockPricer pricer(machine_, job);
        Sum sum{.stage_conflict = machine_.stage_conflict};
        for_each_class(pricer, job,
                       [&](const BlockCost& block, const BlockCost& before, double count) {
                           sum.add(pricer, block, before, count);
                       });
        const double ends = sum.fill - sum.head_start + pricer.completion();
        double cycles = sum.steps - sum.first_saving + ends + sum.last_back + sum.trailing;
        if (job.overlap_blocks > 0) {
            // The next fetch waits for an earlier block; or, as only two jobs are in flight, for
            // the whole job before this one, which is a stall that two jobs share.
            const double sooner = std::min<double>(job.overlap_blocks, sum.blocks);
            const double lead = sum.last_step + (sooner - 1) * sum.steps / sum.blocks;
            const double stall = std::max(0.0, sum.back_before_last + ends - lead);
            cycles =
                std::min(cycles, sum.steps + (job.overlap_blocks < sum.blocks ? stall : stall / 2));
        }
        cycles = std::max(cycles, pricer.weight_wait() > 0 ? sum.steps + pricer.weight_wait() : 0);
        return {.cycles = cycles,
                .cause = cycles > 2 * sum.steps ? Cause::Dependency : sum.cause,
                .port_cycles = {sum.load[0].cycles(), sum.load[1].cycles()}};
    }

    [[nodiscard]] Cost cost(const Transfer& transfer) const override {
        return machine_.cost(transfer);
    }

    [[nodiscard]] Traffic traffic(const Job& job) const override {
        const BlockPricer pricer(machine_, job);
        BlockCost total;
        for_each_class(pricer, job,
                       [&](const BlockCost& block, const BlockCost& /*before*/, double count) {
                           add_demands(total, block, count);
                       });
        return pricer.traffic(total);
    }

    [[nodiscard]] Timing time(const Trace& trace) const override {
        Trace drained = trace;
        const Job* before = nullptr;
        for (Event& event : drained) {
            if (auto* job = std::get_if<Job>(&event.what)) {
                if (before != nullptr && BlockPricer::drains_between(*before, *job)) {
                    job->overlap_blocks = 0;
                }
                before = job;
            }
        }
        return PerformanceModel::time(drained);
    }

    [[nodiscard]] Issue issue() const override {
        return {.transfers_in_flight = machine_.transfers_in_flight,
                .command_port = machine_.port(machine_.memory.command_memory()),
                .command_cycles_per_byte = machine_.command_reads().streamed_byte.cycles,
                .command_ahead_bytes = machine_.commands_ahead_bytes,
                .command_latency = machine_.command_reads().round_trip};
    }

private:
    Machine machine_;
};

} // namespace carina::ethos_u::timing
