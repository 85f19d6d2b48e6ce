// Both searches are shortest paths over the cuts, with groups for edges. Simulating a group is the
// expensive part, so it is done only if the group's two ends alone do not rule it out.
#include "smallest_cuts.hpp"

#include <algorithm>

namespace carina::cascade {
namespace {

struct Path {
    double cost = std::numeric_limits<double>::infinity();
    int from = 0;
};

/// For each cut, the cheapest way to reach it with no group above `most_bytes`.
/// `extend(cost so far, peak, length)` must not fall as the peak rises.
template <class Extend>
std::vector<Path> best_paths(Groupings& groupings, int64_t most_bytes, Extend extend) {
    const int count = groupings.size();
    std::vector<Path> paths(static_cast<size_t>(count) + 1);
    std::vector<std::vector<int>> begins(paths.size());
    std::vector<bool> exhausted(paths.size()); // Its rings alone are too large already.
    paths[0].cost = 0;
    for (int end = 1; end <= count; ++end) {
        Path& best = paths[static_cast<size_t>(end)];
        std::vector<int>& candidates = begins[static_cast<size_t>(end)];
        candidates.push_back(end - 1);
        for (const int later : groupings.ends(end - 1)) {
            begins[static_cast<size_t>(later)].push_back(end - 1);
        }
        for (auto begin = candidates.rbegin(); begin != candidates.rend(); ++begin) {
            const double before = paths[static_cast<size_t>(*begin)].cost;
            const int length = end - *begin;
            const int64_t ends = std::max(groupings.live_bytes(*begin), groupings.live_bytes(end));
            if (ends > most_bytes || exhausted[static_cast<size_t>(*begin)] ||
                extend(before, ends, length) >= best.cost) {
                continue;
            }
            int64_t peak = length == 1 ? groupings.peak_bytes({*begin, end}, {}) : INT64_MAX;
            if (peak > most_bytes || extend(before, peak, length) > extend(before, ends, length)) {
                peak = groupings.least_peak_bytes({*begin, end});
            }
            exhausted[static_cast<size_t>(*begin)] =
                length > 1 && peak - groupings.live_bytes(end) > most_bytes;
            if (const double cost = extend(before, peak, length);
                peak <= most_bytes && cost < best.cost) {
                best = {cost, *begin};
            }
        }
    }
    return paths;
}

} // namespace

int64_t cpu_peak_bytes(Groupings& groupings) {
    int64_t peak = 0;
    for (int at = 0; at < groupings.size(); ++at) {
        if (!groupings.problem.workload().tasks[groupings.task(at)].on_npu()) {
            peak = std::max(peak, groupings.peak_bytes({at, at + 1}, {}));
        }
    }
    return peak;
}

int64_t least_peak_bytes(Groupings& groupings) {
    int64_t layer_by_layer = 0;
    for (int at = 0; at < groupings.size(); ++at) {
        layer_by_layer = std::max(layer_by_layer, groupings.peak_bytes({at, at + 1}, {}));
    }
    const int64_t unavoidable =
        std::max({groupings.live_bytes(0), groupings.live_bytes(groupings.size()),
                  cpu_peak_bytes(groupings)});
    const auto highest = [&](double before, int64_t peak, int) {
        return std::max(before, static_cast<double>(std::max(peak, unavoidable)));
    };
    return static_cast<int64_t>(best_paths(groupings, layer_by_layer, highest).back().cost);
}

SmallestCuts smallest_cuts(Groupings& groupings, int64_t peak_bytes) {
    // Tuned: a group below this share of the peak seldom keeps the allocator from reaching it.
    const int64_t easy_bytes = peak_bytes * 7 / 10;
    const auto crowding = [&](double before, int64_t peak, int) {
        const auto over = static_cast<double>(std::max<int64_t>(peak - easy_bytes, 0));
        return before + over * over;
    };
    const std::vector<Path> paths = best_paths(groupings, peak_bytes, crowding);
    SmallestCuts cuts{peak_bytes};
    cuts.groups.resize(paths.size() - 1);
    cuts.group_peaks.resize(paths.size() - 1);
    for (int end = groupings.size(); end > 0;) {
        const Range group{paths[static_cast<size_t>(end)].from, end};
        int64_t peak = group.size() == 1 ? groupings.peak_bytes(group, {}) : INT64_MAX;
        peak = peak > easy_bytes ? groupings.least_peak_bytes(group) : peak;
        std::fill(cuts.groups.begin() + group.begin, cuts.groups.begin() + end, group);
        std::fill(cuts.group_peaks.begin() + group.begin, cuts.group_peaks.begin() + end, peak);
        end = group.begin;
    }
    return cuts;
}

} // namespace carina::cascade
