// The analytic model: a job's cycles in closed form. Along each axis a job has whole blocks and a
// last one, so a handful of prices cover all its blocks. Each block is taken to follow one like
// itself, and each job a job like itself.
#include "ethos_u/timing/block_cost.hpp"
#include "ethos_u/timing/models.hpp"

#include <carina/overlap.hpp>

namespace carina::ethos_u {
namespace {

struct Alike {
    Extent extent;
    int count = 0;
};

/// All blocks but the last, as the middle one of them; then the last.
std::array<Alike, 2> classes_of(const Axis& axis) {
    const int others = axis.blocks() - 1;
    return {Alike{others > 0 ? axis.extent(others / 2) : Extent{}, others},
            Alike{axis.extent(others), 1}};
}

/// Calls `take(cost, count)` for each class of blocks, the job's first block first and its last
/// last.
template <class Take> void for_each_class(const BlockPricer& pricer, const Job& job, Take take) {
    const int channels = job.output.shape.c;
    const int depth = std::min(job.block.depth, channels);
    const int whole = channels / depth;
    const int fetching = pricer.keeps_input() ? 1 : whole;
    const std::array<std::pair<int, int>, 3> depths{
        {{depth, fetching}, {depth, whole - fetching}, {channels % depth, channels % depth > 0}}};
    const auto columns = classes_of(pricer.axis_x());
    for (const auto& [y, count_y] : classes_of(pricer.axis_y())) {
        for (const auto& [x, count_x] : columns) {
            const double positions = static_cast<double>(count_y) * count_x;
            Fetch fetched;
            for (size_t z = 0; z < depths.size() && positions > 0; ++z) {
                const auto [size, count] = depths[z];
                if (count == 0) {
                    continue;
                }
                if (z == 0 || !pricer.sums_depth()) {
                    fetched = pricer.fetch(y, x, size);
                } else if (pricer.keeps_input()) {
                    fetched = {};
                }
                take(pricer.price(y, x, size, fetched), positions * count);
            }
        }
    }
}

/// The blocks of a job, added up.
struct Sum {
    double blocks = 0;
    double front = 0, back = 0;
    double steps = 0;     ///< The slower half of each block, or its ports.
    double conflicts = 0; ///< The faster half of each.
    PortLoads load;
    double fill = 0, head_start = 0, first_front = 0;
    double last_back = 0, last_step = 0, trailing_write = 0;
    double largest_share = 0;
    Cause cause = Cause::Mac; ///< Of the class of blocks with that share of the steps.

    void add(const BlockPricer& pricer, const BlockCost& block, double count) {
        const double block_front = block.front();
        const PortLoads ports = pricer.load(block, block);
        last_back = block.back();
        last_step = std::max({block_front, last_back, ports[0].cycles(), ports[1].cycles()});
        trailing_write = block.trailing_write();
        if (blocks == 0) {
            fill = pricer.fill(block);
            head_start = block.head_start();
            first_front = block_front;
        }
        if (last_step * count > largest_share) {
            largest_share = last_step * count;
            cause = pricer.cause(block, block);
        }
        blocks += count;
        front += block_front * count;
        back += last_back * count;
        steps += last_step * count;
        conflicts += std::min(block_front, last_back) * count;
        load[0].add(ports[0], count);
        load[1].add(ports[1], count);
    }
};

class Analytic : public PerformanceModel {
public:
    explicit Analytic(const Settings& settings) : machine_(settings) {}

    [[nodiscard, gnu::flatten]] Cost cost(const Job& job) const override {
        const BlockPricer pricer(machine_, job);
        Sum sum;
        for_each_class(pricer, job, [&](const BlockCost& block, double count) {
            sum.add(pricer, block, count);
        });
        const double per_block = 1 / sum.blocks;
        const double conflict = machine_.calibration.stage_conflict * sum.conflicts;
        const double flowing = sum.steps + conflict;
        const double ends = sum.fill - sum.head_start + pricer.completion();
        // From an empty pipeline to an empty pipeline, one half or the other is never idle.
        double cycles =
            ends + sum.trailing_write + conflict * (1 - per_block) +
            std::max({sum.front + sum.last_back, sum.first_front + sum.back, sum.steps});
        if (job.overlap_blocks > 0) {
            // The next fetch waits for an earlier block; or, as only two jobs are in flight, for
            // the whole job before this one, which is a stall that two jobs share.
            const double sooner = std::min<double>(job.overlap_blocks, sum.blocks);
            const double lead = sum.last_step + (sooner - 1) * flowing * per_block;
            const double stall = std::max(0.0, sum.back * per_block + ends - lead);
            cycles =
                std::min(cycles, flowing + (job.overlap_blocks < sum.blocks ? stall : stall / 2));
        }
        return {.cycles = cycles,
                .cause = cycles > 2 * flowing ? Cause::Dependency : sum.cause,
                .port_cycles = {sum.load[0].cycles(), sum.load[1].cycles()}};
    }

    [[nodiscard]] Cost cost(const Transfer& transfer) const override {
        return machine_.cost(transfer);
    }

    [[nodiscard]] Traffic traffic(const Job& job) const override {
        const BlockPricer pricer(machine_, job);
        BlockCost total;
        for_each_class(pricer, job, [&](const BlockCost& block, double count) {
            add_demands(total, block, count);
        });
        return pricer.traffic(total);
    }

    [[nodiscard]] Timing time(const Trace& trace) const override {
        Trace drained = trace;
        const Job* before = nullptr;
        for (Event& event : drained) {
            if (auto* job = std::get_if<Job>(&event.what)) {
                if (before != nullptr && buffers_collide(*before, *job)) {
                    job->overlap_blocks = 0;
                }
                before = job;
            }
        }
        return time_with_overlap(
            *this, drained,
            {.transfers_in_flight = machine_.accelerator.transfers_in_flight,
             .command_port = machine_.port(Memory::Constants),
             .command_cycles_per_byte = machine_.reads(Memory::Constants).streamed_byte.cycles});
    }

private:
    Machine machine_;
};

} // namespace

void register_analytic(Registry& registry) {
    registry.add<PerformanceModel, Analytic>(
        "analytic",
        "Prices each operation block by block, in closed form. Quick enough to search by.",
        calibration_options());
}

} // namespace carina::ethos_u
