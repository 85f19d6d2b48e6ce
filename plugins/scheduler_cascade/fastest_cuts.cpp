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

constexpr std::array<double, 3> credit_values{0.02, 0.5, 0.98};
/// A transfer of this share of the free SRAM, or more, strands as much again.
constexpr double stranding_share = 0.125;
/// A longer group is only tried between cuts that are lighter than their inner neighbours.
constexpr int short_group = 3;
constexpr int most_long_groups =
    6; ///< From one cut. Both limits trade the result for compile time.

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
    Search(Groupings& groupings, const SearchLimit& room)
        : groupings_(groupings), smallest_(room.smallest),
          fullness_penalty_(room.fullness_penalty), route_{&groupings,
                                                           choose_residents(groupings,
                                                                            room.limit_bytes)},
          maker_(groupings, route_.residents), paths_(groupings.order.tasks.size() + 1) {
        for (int at = 0; at < groupings.size(); ++at) {
            const int64_t needed =
                smallest_ != nullptr
                    ? smallest_->group_peaks[static_cast<size_t>(at)] + room.slack_bytes
                    : 0;
            limits_.push_back(std::max(room.limit_bytes, needed));
            crowded_.push_back(maker_.is_crowded(at, limits_.back()));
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

    /// Stripes cost time, so a group only skips cuts that are in the way.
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

    void extend(Range positions, int64_t limit_bytes) {
        plans_.clear();
        maker_.add(positions, limit_bytes, crowded(positions.begin), plans_);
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

    [[nodiscard]] Path follow(const Path& path, const GroupPlan& plan, int64_t room_bytes) const {
        const double rate = groupings_.problem.transfer_cycles_per_byte();
        const double fetch = plan.transfer_cycles;
        const double slice = fetch / plan.slices;
        const double usable =
            groupings_.features.prefetch_far ? static_cast<double>(room_bytes) * rate : slice;
        // A transfer needs its room in one piece, so a large one strands some of the free SRAM.
        const double stranded =
            slice * std::min(1.0, slice / std::max(path.capacity * stranding_share, 1.0));
        const double credit = std::max(std::min(path.credit, usable) - stranded, 0.0);
        const double first_late = std::max(slice - credit, 0.0);
        const double last_slice = (plan.cycles - plan.port_cycles) / plan.slices;
        const double cycles = plan.takes_turns
                                  ? plan.cycles + fetch
                                  : std::max(plan.cycles + first_late,
                                             fetch + plan.port_cycles - credit + last_slice);
        const double held =
            static_cast<double>(std::max<int64_t>(room_bytes - plan.held_bytes, 0)) * rate;
        return {path.cycles + cycles,
                std::clamp(credit + cycles - plan.port_cycles - fetch, 0.0, held), held, 0, plan};
    }

    Groupings& groupings_;
    const SmallestCuts* smallest_;
    double fullness_penalty_;
    Route route_;
    GroupPlanner maker_;
    std::vector<Paths> paths_; ///< By cut.
    std::vector<int64_t> limits_;
    std::vector<bool> crowded_;
    std::vector<GroupPlan> plans_;
};

} // namespace

Route fastest_cuts(Groupings& groupings, const SearchLimit& room) {
    return Search(groupings, room).run();
}

} // namespace carina::cascade
