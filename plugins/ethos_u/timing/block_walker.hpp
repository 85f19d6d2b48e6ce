// A step of the pipeline pairs one block's front with the back of the block before it, so the order
// of unequal blocks matters. But a job of thousands of blocks has only a few kinds of them: each
// kind is priced once, and stretches of blocks are joined and repeated in closed form.
#pragma once

#include "ethos_u/timing/block_cost.hpp"
#include "ethos_u/timing/job_profile.hpp"

#include <deque>
#include <limits>

namespace carina::ethos_u::timing {

/// Consecutive blocks, and the steps between them.
struct Stretch {
    const BlockCost* first = nullptr;
    const BlockCost* last = nullptr;
    double blocks = 0;
    BlockCost units;
    std::array<double, cause_count> cycles{};
    double last_step = 0;
    double back_before_last = 0;
};

/// The runs of equal extents along an axis.
inline std::vector<std::pair<Extent, int>> runs_of(const Axis& axis) {
    std::vector<std::pair<Extent, int>> runs;
    for (int index = 0, count = axis.blocks(); index < count; ++index) {
        const Extent extent = axis.extent(index);
        if (runs.empty() || runs.back().first != extent) {
            runs.emplace_back(extent, 0);
        }
        ++runs.back().second;
    }
    return runs;
}

template <class BlockPricer> class Walker {
public:
    Walker(const Platform& machine, const Job& job, const BlockPricer& pricer)
        : machine_(machine), job_(job), pricer_(pricer) {}

    /// Blocks go depth first, then x, then y. The result points into this walker.
    Stretch whole_job() {
        const auto columns = runs_of(pricer_.axis_x());
        Stretch job;
        for (const auto& [y, rows] : runs_of(pricer_.axis_y())) {
            Stretch row;
            for (const auto& [x, count] : columns) {
                append(row, position(y, x), count);
            }
            append(job, row, rows);
        }
        return job;
    }

private:
    Stretch block(const Extent& y, const Extent& x, int depth, bool fetches) {
        const Fetch fetched = pricer_.fetch(y, x, depth);
        const BlockCost& cost = prices_.emplace_back(
            pricer_.price(y, x, depth, fetches ? fetched : pricer_.refetch(fetched)));
        return {.first = &cost, .last = &cost, .blocks = 1, .units = cost};
    }

    Stretch position(const Extent& y, const Extent& x) {
        const int channels = pricer_.channels();
        const int depth = std::min(job_.block.depth, channels);
        const bool fetches_again = !pricer_.keeps_input();
        Stretch result = block(y, x, depth, true);
        if (channels / depth > 1) {
            append(result, block(y, x, depth, fetches_again), channels / depth - 1);
        }
        if (channels % depth > 0) {
            append(result, block(y, x, channels % depth, fetches_again), 1);
        }
        return result;
    }

    void add_steps(Stretch& stretch, const BlockCost& front, const BlockCost& back, int times) {
        stretch.last_step =
            step_cycles(machine_, front.front(), back.back(), pricer_.load(front, back));
        stretch.back_before_last = back.back();
        stretch.cycles[index_of(pricer_.cause(front, back))] += stretch.last_step * times;
    }

    void append(Stretch& stretch, const Stretch& part, int times) {
        if (stretch.first == nullptr) {
            stretch.first = part.first;
        } else {
            add_steps(stretch, *part.first, *stretch.last, 1);
        }
        if (times > 1) {
            add_steps(stretch, *part.first, *part.last, times - 1);
        }
        if (part.blocks > 1) {
            stretch.last_step = part.last_step;
            stretch.back_before_last = part.back_before_last;
        }
        for (size_t cause = 0; cause < cause_count; ++cause) {
            stretch.cycles[cause] += part.cycles[cause] * times;
        }
        add_demands(stretch.units, part.units, times);
        stretch.blocks += part.blocks * times;
        stretch.last = part.last;
    }

    const Platform& machine_;
    const Job& job_;
    const BlockPricer& pricer_;
    std::deque<BlockCost> prices_;
};

template <class BlockPricer>
Half half_of(const Platform& machine, const BlockPricer& pricer, const BlockCost& front,
             const BlockCost& back) {
    const PortLoads load = pricer.load(front, back);
    return {step_cycles(machine, front.front(), back.back(), load), load,
            pricer.cause(front, back)};
}

template <class BlockPricer, class Machine>
JobProfile profile_of(const Machine& machine, const Job& job) {
    const BlockPricer pricer(machine, job);
    Walker walker(machine, job, pricer);
    const Stretch blocks = walker.whole_job();

    JobProfile profile{.fill = pricer.fill(*blocks.first),
                       .weight_wait = pricer.weight_wait(),
                       .head_start = blocks.first->head_start(),
                       .body_by_cause = blocks.cycles,
                       .load = pricer.load(blocks.units, blocks.units),
                       .first_front = half_of(machine, pricer, *blocks.first, {}),
                       .last_back = half_of(machine, pricer, {}, *blocks.last),
                       .traffic = pricer.traffic(blocks.units)};
    profile.body_by_cause[index_of(profile.first_front.cause)] += profile.first_front.cycles;
    for (const double cycles : profile.body_by_cause) {
        profile.body += cycles;
    }
    for (size_t port = 0; port < profile.load.size(); ++port) {
        profile.load[port].add(profile.last_back.load[port], -1);
        profile.port_user[port] = pricer.heaviest_user(port, blocks.units, blocks.units);
    }
    profile.drain = profile.last_back.cycles + pricer.trailing(*blocks.last) + pricer.completion();
    // The last block but one leaves the back during the last step; earlier ones a mean step sooner.
    const double lead =
        profile.drain - pricer.completion() + blocks.last_step - blocks.back_before_last;
    for (int k = 1; k <= JobProfile::most_overlap_blocks; ++k) {
        profile.lead[k] = k < blocks.blocks ? lead + (k - 1) * profile.body / blocks.blocks
                                            : std::numeric_limits<double>::infinity();
    }
    return profile;
}

} // namespace carina::ethos_u::timing
