// The smallest cuts give a peak. The groups below it may then spend the difference on speed, as
// far as the allocator can still fit them together.
#include "size_goal.hpp"

#include "buffer_choices.hpp"

#include <algorithm>

namespace carina::cascade {

void add_small_finalists(Problem& problem, const Features& features,
                         const std::vector<Order>& orders, std::vector<Finalist>& finalists) {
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
        return;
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
}

} // namespace carina::cascade
