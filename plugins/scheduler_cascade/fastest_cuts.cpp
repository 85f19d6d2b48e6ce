// Dynamic programming over the cuts. Costs do not simply add, because the port of the constants
// works ahead: while a layer computes, later weights flow into whatever SRAM is free. So a path
// carries a credit beside its time: the port's cycles of weights that have already come. A group
// spends credit on its own weights, earns it while the port would be idle, and can hold no more
// than its free SRAM takes. What credit will be worth is not known yet, so each cut keeps the best
// path for each of three guesses: nothing, half, and all of it.
//
// For example, a layer that computes for 10,000 cycles and reads no weights meanwhile earns 10,000
// cycles of credit, if the port gives one byte a cycle and 10,000 bytes are free. The next layer,
// whose weights take 12,000 cycles to fetch, then has only 2,000 of them left to hide.
#include "fastest_cuts.hpp"

#include <algorithm>

namespace carina::cascade {
namespace {

// All of these are tuned on the benchmark's models; none is a fact of a chip.
/// The three guesses of what a cycle of credit is worth. They stop short of 0 and 1, so that of two
/// paths that tie on one measure, the better on the other is kept.
constexpr std::array<double, 3> credit_values{0.02, 0.5, 0.98};
/// A transfer needs its room in one piece, so some of the free SRAM cannot be used beside it. One
/// that takes this share of the free SRAM, or more, is taken to waste as much again as it fills.
constexpr double wasteful_share = 0.125;
/// A group of more tasks than this is only tried between cuts that hold fewer bytes than their
/// inner neighbours. A higher figure finds a few more schedules, and costs compile time.
constexpr int short_group = 3;
/// So many longer groups are tried from each cut. It trades the same.
constexpr int most_long_groups = 6;

/// A way to run all the tasks before some cut.
struct Path {
    double cycles = std::numeric_limits<double>::infinity();
    double credit = 0;
    double capacity = 0; ///< The most credit that there was room for.
    size_t before = 0;   ///< The path that it extends, at the plan's first cut.
    GroupPlan plan;
};
using Paths = std::array<Path, credit_values.size()>;

class Search {
public:
    Search(Groupings& groupings, const SearchLimit& given)
        : groupings_(groupings), smallest_(given.smallest),
          fullness_penalty_(given.fullness_penalty), route_{&groupings,
                                                            choose_residents(groupings,
                                                                             given.limit_bytes)},
          planner_(groupings, route_.residents), paths_(groupings.order.tasks.size() + 1) {
        for (int at = 0; at < groupings.size(); ++at) {
            const int64_t needed =
                smallest_ != nullptr
                    ? smallest_->group_peaks[static_cast<size_t>(at)] + given.slack_bytes
                    : 0;
            limits_.push_back(std::max(given.limit_bytes, needed));
            crowded_.push_back(planner_.is_crowded(at, limits_.back()));
        }
    }

    Route run() && {
        paths_[0][0].cycles = 0;
        for (int begin = 0; begin < groupings_.size(); ++begin) {
            if (is_reached(begin)) {
                extend({begin, begin + 1}, limit(begin));
                extend_groups(begin);
            }
        }
        size_t path = 0;
        route_.cycles = paths_.back()[0].cycles;
        for (int cut = groupings_.size(); cut > 0 && is_reached(cut);) {
            const Path& last = paths_[static_cast<size_t>(cut)][path];
            route_.plans.push_back(last.plan);
            cut = last.plan.positions.begin;
            path = last.before;
        }
        std::ranges::reverse(route_.plans);
        return std::move(route_);
    }

private:
    [[nodiscard]] int64_t limit(int position) const {
        return limits_[static_cast<size_t>(position)];
    }
    [[nodiscard]] bool crowded(int position) const {
        return crowded_[static_cast<size_t>(position)];
    }
    [[nodiscard]] bool is_reached(int cut) const {
        return paths_[static_cast<size_t>(cut)][0].cycles < std::numeric_limits<double>::infinity();
    }

    /// Tries the groups of several tasks that start at `begin`. Stripes cost time, so a group only
    /// spans cuts that are in the way: beside a crowded task, or at a map that would spill to DRAM.
    /// It ends at the latest at a cut that leaves half of the room free.
    void extend_groups(int begin) {
        const Range planned =
            smallest_ != nullptr ? smallest_->groups[static_cast<size_t>(begin)] : Range{};
        if (planned.begin == begin && planned.size() > 1) {
            extend(planned, limit(begin));
        }
        const auto in_the_way = [&](int cut) {
            return crowded(cut - 1) || crowded(cut) || groupings_.spills(cut);
        };
        if (begin + 1 == groupings_.size() || !in_the_way(begin + 1)) {
            return;
        }
        int cut = begin + 1;
        int tries_left = most_long_groups;
        int64_t room = limit(begin);
        for (const int end : groupings_.ends(begin)) {
            for (; cut < end; ++cut) {
                room = std::min(room, limit(cut));
                if (!in_the_way(cut) && groupings_.live_bytes(cut) * 2 < room) {
                    return;
                }
            }
            const Range group{begin, end};
            if (groupings_.live_bytes(end) > room || group == planned ||
                (group.size() > short_group && !groupings_.has_light_ends(group))) {
                continue;
            }
            if (group.size() > short_group && tries_left-- == 0) {
                return;
            }
            extend(group, room);
            if (plans_.empty() &&
                groupings_.least_peak_bytes(group) - groupings_.live_bytes(end) > room) {
                return;
            }
        }
    }

    /// Adds each plan for that group to each path that ends before it, and keeps the best.
    void extend(Range positions, int64_t limit_bytes) {
        plans_.clear();
        planner_.add(positions, limit_bytes, crowded(positions.begin), plans_);
        const bool on_cpu =
            !groupings_.problem.workload().tasks[groupings_.task(positions.begin)].on_npu();
        for (const GroupPlan& plan : plans_) {
            const double fullness = static_cast<double>(plan.peak_bytes + plan.held_bytes) /
                                    static_cast<double>(limit_bytes + 1);
            const Paths& from = paths_[static_cast<size_t>(positions.begin)];
            for (size_t i = 0; i < from.size(); ++i) {
                Path next = follow(from[i], plan, on_cpu ? 0 : limit_bytes - plan.peak_bytes);
                next.before = i;
                next.cycles += fullness_penalty_ * plan.cycles * fullness;
                Paths& to = paths_[static_cast<size_t>(positions.end)];
                for (size_t k = 0; k < to.size(); ++k) {
                    if (next.cycles - next.credit * credit_values[k] <
                        to[k].cycles - to[k].credit * credit_values[k]) {
                        to[k] = next;
                    }
                }
            }
        }
    }

    /// The path with one more group, which has `room_bytes` free beside its buffers.
    [[nodiscard]] Path follow(const Path& path, const GroupPlan& plan, int64_t room_bytes) const {
        const double cycles_per_byte = groupings_.problem.transfer_cycles_per_byte();
        const double fetch = plan.transfer_cycles;
        const double slice_fetch = fetch / plan.slices;
        const double most_credit = groupings_.features.prefetch_far
                                       ? static_cast<double>(room_bytes) * cycles_per_byte
                                       : slice_fetch;
        const double wasted =
            slice_fetch *
            std::min(1.0, slice_fetch / std::max(path.capacity * wasteful_share, 1.0));
        const double credit = std::max(std::min(path.credit, most_credit) - wasted, 0.0);
        // Either the jobs set the pace, once the first slice has come, or the port does, and the
        // last slice is computed after it.
        const double first_wait = std::max(slice_fetch - credit, 0.0);
        const double last_compute = (plan.cycles - plan.port_cycles) / plan.slices;
        const double cycles = plan.takes_turns
                                  ? plan.cycles + fetch
                                  : std::max(plan.cycles + first_wait,
                                             fetch + plan.port_cycles - credit + last_compute);
        const double capacity =
            static_cast<double>(std::max<int64_t>(room_bytes - plan.held_bytes, 0)) *
            cycles_per_byte;
        return {path.cycles + cycles,
                std::clamp(credit + cycles - plan.port_cycles - fetch, 0.0, capacity), capacity, 0,
                plan};
    }

    Groupings& groupings_;
    const SmallestCuts* smallest_;
    double fullness_penalty_;
    Route route_;
    GroupPlanner planner_;
    std::vector<Paths> paths_;    ///< By cut.
    std::vector<int64_t> limits_; ///< By position.
    std::vector<bool> crowded_;   ///< By position: see `GroupPlanner::is_crowded`.
    std::vector<GroupPlan> plans_;
};

} // namespace

Route fastest_cuts(Groupings& groupings, const SearchLimit& limit) {
    return Search(groupings, limit).run();
}

} // namespace carina::cascade
