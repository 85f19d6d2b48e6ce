// The cuts, stripe heights and staging that take the fewest cycles within a limit.
#pragma once

#include "group_plans.hpp"
#include "smallest_cuts.hpp"

namespace carina::cascade {

struct Route {
    Groupings* groupings = nullptr;
    Residents residents;
    std::vector<GroupPlan> plans;
    double cycles = std::numeric_limits<double>::infinity(); ///< Infinite if nothing fits.
};

struct SearchLimit {
    int64_t limit_bytes = 0;
    /// A group that fills the limit counts as slower by this share, which leaves the allocator
    /// play.
    double fullness_penalty = 0;
    /// A group of this plan may exceed the limit by as much as it must, and by `slack_bytes`.
    const SmallestCuts* smallest = nullptr;
    int64_t slack_bytes = 0;
};

Route fastest_cuts(Groupings& groupings, const SearchLimit& room);

} // namespace carina::cascade
