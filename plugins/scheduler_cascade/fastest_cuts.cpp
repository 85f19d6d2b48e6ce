// Dynamic programming over the cuts. Costs do not simply add, because the port of the constants
// works ahead: while a layer computes, later weights flow into whatever SRAM is free. So a path
// carries a credit beside its time: the port's cycles of weights that have already come. A group
// spends credit on its own weights, earns it while the port would be idle, and can hold no more
// than its free SRAM takes. What credit will be worth is not known yet, so each cut keeps the best
// path for each of three guesses: nothing, half, and all of it.
#include "fastest_cuts.hpp"

#include <algorithm>

namespace carina::cascade {
namespace {

constexpr std::array<double, 3> credit_values{0.02, 0.5, 0.98};
/// A transfer of this share of the free SRAM, or more, strands as much again.
constexpr double stranding_share = 0.125;
/// A longer group is only tried between cuts that are lighter than their inner neighbours.
constexpr int short_group = 3;
constexpr int most_long_groups = 6; ///< From one cut.

struct Label {
    double cycles = std::numeric_limits<double>::infinity();
    double credit = 0;
    double capacity = 0; ///< The most credit that there was room for.
    size_t before = 0;   ///< The label that it extends, at the segment's first cut.
    Segment segment;
};
using Labels = std::array<Label, credit_values.size()>;

class Search {
public:
    Search(Groupings& groupings, const Room& room)
        : groupings_(groupings), smallest_(room.smallest),
          thrift_(room.thrift), route_{&groupings, choose_residents(groupings, room.limit_bytes)},
          maker_(groupings, route_.residents), labels_(groupings.order.tasks.size() + 1) {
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
        labels_[0][0].cycles = 0;
        for (int begin = 0; begin < groupings_.size(); ++begin) {
            if (is_reached(begin)) {
                extend({begin, begin + 1}, limit(begin));
                extend_groups(begin);
            }
        }
        size_t label = 0;
        route_.cycles = labels_.back()[0].cycles;
        for (int cut = groupings_.size(); cut > 0 && is_reached(cut);) {
            const Label& last = labels_[static_cast<size_t>(cut)][label];
            route_.segments.push_back(last.segment);
            cut = last.segment.positions.begin;
            label = last.before;
        }
        std::ranges::reverse(route_.segments);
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
        return labels_[static_cast<size_t>(cut)][0].cycles <
               std::numeric_limits<double>::infinity();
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
            if (segments_.empty() &&
                groupings_.least_peak_bytes(group) - groupings_.live_bytes(end) > room) {
                return;
            }
        }
    }

    void extend(Range positions, int64_t limit_bytes) {
        segments_.clear();
        maker_.add(positions, limit_bytes, crowded(positions.begin), segments_);
        const bool on_cpu =
            !groupings_.problem.workload().tasks[groupings_.task(positions.begin)].on_npu();
        for (const Segment& segment : segments_) {
            const double fullness = static_cast<double>(segment.peak_bytes + segment.held_bytes) /
                                    static_cast<double>(limit_bytes + 1);
            const Labels& from = labels_[static_cast<size_t>(positions.begin)];
            for (size_t i = 0; i < from.size(); ++i) {
                Label next =
                    follow(from[i], segment, on_cpu ? 0 : limit_bytes - segment.peak_bytes);
                next.before = i;
                next.cycles += thrift_ * segment.cycles * fullness;
                Labels& to = labels_[static_cast<size_t>(positions.end)];
                for (size_t k = 0; k < to.size(); ++k) {
                    if (next.cycles - next.credit * credit_values[k] <
                        to[k].cycles - to[k].credit * credit_values[k]) {
                        to[k] = next;
                    }
                }
            }
        }
    }

    [[nodiscard]] Label follow(const Label& label, const Segment& segment,
                               int64_t room_bytes) const {
        const double rate = groupings_.problem.transfer_cycles_per_byte();
        const double fetch = segment.transfer_cycles;
        const double slice = fetch / segment.slices;
        const double usable =
            groupings_.features.prefetch_far ? static_cast<double>(room_bytes) * rate : slice;
        // A transfer needs its room in one piece, so a large one strands some of the free SRAM.
        const double stranded =
            slice * std::min(1.0, slice / std::max(label.capacity * stranding_share, 1.0));
        const double credit = std::max(std::min(label.credit, usable) - stranded, 0.0);
        const double first_late = std::max(slice - credit, 0.0);
        const double last_slice = (segment.cycles - segment.port_cycles) / segment.slices;
        const double cycles = segment.takes_turns
                                  ? segment.cycles + fetch
                                  : std::max(segment.cycles + first_late,
                                             fetch + segment.port_cycles - credit + last_slice);
        const double held =
            static_cast<double>(std::max<int64_t>(room_bytes - segment.held_bytes, 0)) * rate;
        return {label.cycles + cycles,
                std::clamp(credit + cycles - segment.port_cycles - fetch, 0.0, held), held, 0,
                segment};
    }

    Groupings& groupings_;
    const SmallestCuts* smallest_;
    double thrift_;
    Route route_;
    SegmentMaker maker_;
    std::vector<Labels> labels_; ///< By cut.
    std::vector<int64_t> limits_;
    std::vector<bool> crowded_;
    std::vector<Segment> segments_;
};

} // namespace

Route fastest_cuts(Groupings& groupings, const Room& room) {
    return Search(groupings, room).run();
}

} // namespace carina::cascade
