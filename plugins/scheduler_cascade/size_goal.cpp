// The smallest cuts give a peak. The groups below it may then spend the difference on speed, as
// far as the allocator can still fit them together.
#include "size_goal.hpp"

#include "buffer_choices.hpp"

#include <algorithm>

namespace carina::cascade {

Finalist smallest_arena(Problem& problem, const Features& features,
                        const std::vector<Order>& orders) {
    const Schedule lean = lean_choices(problem, features);
    std::unique_ptr<Groupings> groupings;
    int64_t peak = INT64_MAX;
    for (const Order& order : orders) {
        auto next = std::make_unique<Groupings>(problem, features, order, lean, Memory::Arena);
        if (const int64_t next_peak = least_peak_bytes(*next); next_peak < peak) {
            peak = next_peak;
            groupings = std::move(next);
        }
    }
    const SmallestCuts cuts = smallest_cuts(*groupings, peak);
    if (problem.target().memory.sram() == Memory::Cache) {
        return realise(fastest_cuts(*groupings, 0, &cuts), 0);
    }
    std::vector<Finalist> finalists{realise(fastest_cuts(*groupings, 0, &cuts), 0)};
    const int64_t least = finalists[0].sram_bytes;
    const int64_t budget = problem.budget_bytes().value_or(INT64_MAX);
    if (least > budget) {
        return std::move(finalists[0]);
    }
    // Where a CPU operator makes the peak, the NPU's layers have room to spare already.
    const double allowance = peak > cpu_peak_bytes(*groupings) ? goal_tolerance : 1;
    const int64_t limit =
        std::min(budget, static_cast<int64_t>(static_cast<double>(least) * allowance));
    for (const int percent : {100, 97, 92, 85, 70, 50}) {
        const int64_t slack = percent == 97 ? (limit - least) / 2 : 0;
        Finalist quicker =
            realise(fastest_cuts(*groupings, limit * percent / 100, &cuts, slack), limit);
        if (quicker.sram_bytes <= limit) {
            finalists.push_back(std::move(quicker));
            break;
        }
    }
    return best_of(problem, std::move(finalists), true);
}

} // namespace carina::cascade
