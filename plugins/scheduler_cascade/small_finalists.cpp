// The smallest cuts give a peak. The groups below it may then spend the difference on speed, as
// far as the allocator can still fit them together.
#include "small_finalists.hpp"

#include "buffer_choices.hpp"

#include <algorithm>
#include <map>

namespace carina::cascade {

namespace {

/// Strips multiply the commands and repeat work, so each finer cut must save this much.
constexpr int64_t least_saving_percent = 4, least_saving_bytes = 512;
/// From coarse to fine; `max_strips` bounds the counts.
constexpr std::array<Tiling, 4> tilings{{{2, 1}, {4, 1}, {4, 4}, {most_strips, 4}}};

/// The same order, with each series replaced by its strips, one after another.
Variant cut_variant(const Groupings& groupings, const StripCuts& cuts) {
    const auto id_at = [&](int position) {
        return groupings.problem.workload().tasks[groupings.task(position)].id;
    };
    std::vector<Strips> strips;
    std::vector<std::string> ids;
    int next = 0;
    const auto copy_until = [&](int end) {
        for (; next < end; ++next) {
            ids.push_back(id_at(next));
        }
    };
    for (const auto& [positions, tiling] : cuts.series) {
        copy_until(positions.begin);
        strips.push_back({{}, tiling});
        for (; next < positions.end; ++next) {
            strips.back().tasks.push_back(id_at(next));
        }
        for (int strip = 0; strip < tiling.count * tiling.bands; ++strip) {
            for (const std::string& id : strips.back().tasks) {
                ids.push_back(id + "/" + std::to_string(strip));
            }
        }
    }
    copy_until(groupings.size());
    Problem& problem = groupings.problem.with_strips(strips);
    std::map<std::string_view, TaskId> by_id;
    for (const TaskId id : problem.workload().tasks.ids()) {
        by_id.emplace(problem.workload().tasks[id].id, id);
    }
    std::vector<TaskId> tasks;
    for (const std::string& id : ids) {
        if (const auto found = by_id.find(id); found != by_id.end()) {
            tasks.push_back(found->second);
        }
    }
    return {&problem, problem.order(std::move(tasks))};
}

std::vector<Variant> cut_variants(Groupings& groupings, int64_t peak_bytes) {
    std::vector<Variant> variants;
    const Features& features = groupings.features;
    if (!groupings.choices.strips.empty() || features.max_strips == 1) {
        return variants;
    }
    for (const auto [count, bands] : tilings) {
        const StripCuts cuts = smallest_strips(
            groupings, {std::min(count, features.max_strips), features.overwrite_rows ? bands : 1},
            peak_bytes - std::max(peak_bytes * least_saving_percent / 100, least_saving_bytes));
        if (!cuts.series.empty()) {
            peak_bytes = cuts.peak_bytes;
            variants.push_back(cut_variant(groupings, cuts));
        }
    }
    return variants;
}

} // namespace

std::vector<Variant> add_small_finalists(Problem& problem, const Features& features,
                                         const std::vector<Order>& orders,
                                         std::vector<Finalist>& finalists) {
    const Schedule layouts = smallest_layouts(problem, features);
    std::unique_ptr<Groupings> groupings;
    int64_t peak = INT64_MAX;
    for (const Order& order : orders) {
        auto next = std::make_unique<Groupings>(problem, features, order, layouts, Memory::Arena);
        if (const int64_t next_peak = least_peak_bytes(*next); next_peak < peak) {
            peak = next_peak;
            groupings = std::move(next);
        }
    }
    const SmallestCuts cuts = smallest_cuts(*groupings, peak);
    const auto add = [&](Finalist finalist) {
        finalist.cycles = problem.judge(finalist.schedule);
        finalists.push_back(std::move(finalist));
    };
    add(make_finalist(fastest_cuts(*groupings, {.smallest = &cuts}), 0));
    if (problem.target().memory.sram() == Memory::Cache) {
        return {};
    }
    const int64_t least = finalists.back().sram_bytes;
    // Where a CPU operator makes the peak, the NPU's layers have room to spare already.
    const double allowance = peak > cpu_peak_bytes(*groupings) ? goal_tolerance : 1;
    const auto limit = static_cast<int64_t>(static_cast<double>(least) * allowance);
    // Ever more modest tries, until the allocator can fit one. The shares and the penalty are
    // tuned: finer steps gain few cycles, and each costs a search and an allocation.
    constexpr double penalty = 0.3;
    const std::array<SearchLimit, 6> tries{{{limit, 0, &cuts},
                                            {limit, penalty, &cuts},
                                            {limit * 97 / 100, penalty, &cuts, (limit - least) / 2},
                                            {limit * 90 / 100, penalty, &cuts},
                                            {limit * 75 / 100, penalty, &cuts},
                                            {limit / 2, 0, &cuts}}};
    for (const SearchLimit& within : tries) {
        Finalist quicker = make_finalist(fastest_cuts(*groupings, within), limit);
        if (quicker.sram_bytes <= limit) {
            add(std::move(quicker));
            break;
        }
    }
    return cut_variants(*groupings, peak);
}

} // namespace carina::cascade
