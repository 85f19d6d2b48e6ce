// The analytic model: a job's cycles in closed form. Along each axis a job has whole blocks and a
// last one, so a handful of prices cover all its blocks. Each block is taken to follow one like
// itself, and each job a job like itself.
#include "ethos_u/timing/block_cost.hpp"
#include "ethos_u/timing/models.hpp"

#include <carina/overlap.hpp>

namespace carina::ethos_u {
namespace {

/// The blocks of a job, added up.
struct Sum {
    BlockCost units;
    double blocks = 0;
    double steps = 0;     ///< The slower half of each block, or its ports.
    double conflicts = 0; ///< The faster half of each.
    double front = 0, back = 0;
    double fill = 0, first_front = 0, last_back = 0, last_step = 0;

    void add(const BlockPricer& pricer, const BlockCost& block, double count) {
        const double block_front = block.front();
        const PortLoads load = pricer.load(block, block);
        last_back = block.back();
        last_step = std::max({block_front, last_back, load[0].cycles(), load[1].cycles()});
        if (blocks == 0) {
            fill = pricer.fill(block);
            first_front = block_front;
        }
        blocks += count;
        steps += last_step * count;
        conflicts += std::min(block_front, last_back) * count;
        front += block_front * count;
        back += last_back * count;
        accumulate(units, block, count);
    }
};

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

Sum sum_blocks(const BlockPricer& pricer, const Job& job) {
    const int depth = std::min(job.block.depth, job.output.shape.c);
    const int whole = job.output.shape.c / depth;
    const int rest = job.output.shape.c - whole * depth;
    const auto rows = classes_of(pricer.axis_y());
    const auto columns = classes_of(pricer.axis_x());
    Sum sum;
    for (const auto& [y, count_y] : rows) {
        for (const auto& [x, count_x] : columns) {
            const double count = static_cast<double>(count_y) * count_x;
            if (count == 0) {
                continue;
            }
            Fetch fetched = pricer.fetch(y, x, depth);
            const int fetching = pricer.keeps_input() ? 1 : whole;
            sum.add(pricer, pricer.price(y, x, depth, fetched), count * fetching);
            if (pricer.keeps_input()) {
                fetched = {};
            }
            if (whole > fetching) {
                sum.add(pricer, pricer.price(y, x, depth, fetched), count * (whole - fetching));
            }
            if (rest > 0) {
                fetched = pricer.sums_depth() ? fetched : pricer.fetch(y, x, rest);
                sum.add(pricer, pricer.price(y, x, rest, fetched), count);
            }
        }
    }
    return sum;
}

class Analytic : public PerformanceModel {
public:
    explicit Analytic(const Settings& settings) : machine_(settings) {}

    [[nodiscard, gnu::flatten]] Cost cost(const Job& job) const override {
        const BlockPricer pricer(machine_, job);
        const Sum sum = sum_blocks(pricer, job);
        const double per_block = 1 / sum.blocks;
        const double conflict = machine_.calibration.stage_conflict * sum.conflicts;
        const double flowing = sum.steps + conflict;
        // From an empty pipeline to an empty pipeline, one half or the other is never idle.
        double cycles =
            sum.fill + pricer.completion() + conflict * (1 - per_block) +
            std::max({sum.front + sum.last_back, sum.first_front + sum.back, sum.steps});
        if (job.overlap_blocks > 0) {
            // The next fetch waits for an earlier block, and at least for the job before this one.
            const double sooner = std::min<double>(job.overlap_blocks, sum.blocks);
            const double lead = sum.last_step + (sooner - 1) * flowing * per_block;
            double stall = sum.back * per_block + pricer.completion() + sum.fill - lead;
            stall *= job.overlap_blocks < sum.blocks ? 1 : 0.5;
            cycles = std::min(cycles, flowing + std::max(stall, 0.0));
        }
        const PortLoads load = pricer.load(sum.units, sum.units);
        return {.cycles = cycles,
                .cause =
                    cycles > 2 * flowing ? Cause::Dependency : pricer.cause(sum.units, sum.units),
                .port_cycles = {load[0].cycles(), load[1].cycles()}};
    }

    [[nodiscard]] Cost cost(const Transfer& transfer) const override {
        return machine_.cost(transfer);
    }

    [[nodiscard]] Traffic traffic(const Job& job) const override {
        const BlockPricer pricer(machine_, job);
        return pricer.traffic(sum_blocks(pricer, job).units);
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
