// The searches are shortest paths over the cuts, with groups for edges. Simulating a group is the
// expensive part, so it is done only if the group's two ends alone do not rule it out.
#include "smallest_cuts.hpp"

#include <algorithm>
#include <cmath>

namespace carina::cascade {
namespace {

/// So much more SRAM is accepted for fewer strips, or for fewer tasks in them.
constexpr double strip_tolerance = 1.02;

struct Path {
    double cost = std::numeric_limits<double>::infinity();
    int from = 0;
    bool in_strips = false; ///< The last group is.
};

/// The search for one way to cut groups.
struct Cutting {
    Tiling tiling;
    std::vector<bool> exhausted; ///< By first position: its rings alone are too large already.
};

/// For each cut, the cheapest way to reach it with no group above `most_bytes`, where each group is
/// whole or cut by `tiling`. `extend(cost so far, peak, tasks in strips)` must not fall as the peak
/// rises.
template <class Extend>
std::vector<Path> best_paths(Groupings& groupings, int64_t most_bytes, Extend extend,
                             Tiling tiling = {}) {
    const int count = groupings.size();
    std::vector<Path> paths(static_cast<size_t>(count) + 1);
    std::vector<std::vector<int>> begins(paths.size());
    std::vector<Cutting> cuttings{{{}, std::vector<bool>(paths.size())}};
    if (tiling != Tiling{}) {
        cuttings.push_back({tiling, cuttings[0].exhausted});
    }
    const auto try_group = [&](Range group, Cutting& cutting) {
        const auto [begin, end] = group;
        const bool in_strips = cutting.tiling != Tiling{};
        Path& best = paths[static_cast<size_t>(end)];
        const auto cost = [&, before = paths[static_cast<size_t>(begin)].cost](int64_t peak) {
            return extend(before, peak, in_strips ? group.size() : 0);
        };
        const int64_t ends = std::max(groupings.live_bytes(begin), groupings.live_bytes(end));
        if (ends > most_bytes || cutting.exhausted[static_cast<size_t>(begin)] ||
            cost(ends) >= best.cost) {
            return;
        }
        int64_t peak = group.size() == 1 ? groupings.peak_bytes(group, {}) : INT64_MAX;
        if (peak > most_bytes || cost(peak) > cost(ends)) {
            peak = groupings.least_peak_bytes(group, cutting.tiling);
        }
        cutting.exhausted[static_cast<size_t>(begin)] =
            group.size() > 1 && peak - groupings.live_bytes(end) > most_bytes;
        if (peak <= most_bytes && cost(peak) < best.cost) {
            best = {cost(peak), begin, in_strips};
        }
    };
    paths[0].cost = 0;
    for (int end = 1; end <= count; ++end) {
        for (const int later : groupings.ends(end - 1)) {
            begins[static_cast<size_t>(later)].push_back(end - 1);
        }
        try_group({end - 1, end}, cuttings[0]);
        const std::vector<int>& candidates = begins[static_cast<size_t>(end)];
        for (Cutting& cutting : cuttings) {
            for (auto begin = candidates.rbegin(); begin != candidates.rend(); ++begin) {
                try_group({*begin, end}, cutting);
            }
        }
    }
    return paths;
}

/// No way of cutting has a lower peak.
int64_t unavoidable_bytes(Groupings& groupings) {
    return std::max({groupings.live_bytes(0), groupings.live_bytes(groupings.size()),
                     cpu_peak_bytes(groupings)});
}

/// The least peak that is at most `most_bytes`, if there is one.
double lowest_peak(Groupings& groupings, int64_t most_bytes, Tiling tiling) {
    const int64_t unavoidable = unavoidable_bytes(groupings);
    const auto highest = [&](double before, int64_t peak, int) {
        return std::max(before, static_cast<double>(std::max(peak, unavoidable)));
    };
    return unavoidable > most_bytes
               ? std::numeric_limits<double>::infinity()
               : best_paths(groupings, most_bytes, highest, tiling).back().cost;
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
    return static_cast<int64_t>(lowest_peak(groupings, layer_by_layer, {}));
}

StripCuts smallest_strips(Groupings& groupings, Tiling tiling, int64_t most_bytes) {
    const double peak = lowest_peak(groupings, most_bytes, tiling);
    if (std::isinf(peak)) {
        return {};
    }
    StripCuts cuts{std::min(static_cast<int64_t>(peak * strip_tolerance), most_bytes)};
    const auto tasks_cut = [](double before, int64_t, int tasks) { return before + tasks; };
    const std::vector<Path> paths = best_paths(groupings, cuts.peak_bytes, tasks_cut, tiling);
    for (int end = groupings.size(); end > 0; end = paths[static_cast<size_t>(end)].from) {
        if (const Path& path = paths[static_cast<size_t>(end)]; path.in_strips) {
            Tiling fewest = tiling;
            for (int bands = tiling.bands; bands >= 1; bands /= 2) {
                for (int count = 2;
                     count <= tiling.count && count * bands < fewest.count * fewest.bands;
                     ++count) {
                    if (groupings.least_peak_bytes({path.from, end}, {count, bands}) <=
                        cuts.peak_bytes) {
                        fewest = {count, bands};
                    }
                }
            }
            cuts.series.insert(cuts.series.begin(), {{path.from, end}, fewest});
        }
    }
    return cuts;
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
