// The cuts, stripe heights and staging that take the fewest cycles within a limit.
#pragma once

#include "group_plans.hpp"
#include "smallest_cuts.hpp"

namespace carina::cascade {

/// A search's answer: the groups from first to last, and how each runs. Its sizes and cycles are
/// estimates until `make_finalist` has allocated it.
struct Route {
    Groupings* groupings = nullptr;
    Residents residents;
    std::vector<GroupPlan> plans;
    double cycles = std::numeric_limits<double>::infinity(); ///< Infinite if nothing fits.

    [[nodiscard]] bool decides_like(const Route& other) const {
        return groupings == other.groupings && residents == other.residents && plans == other.plans;
    }
};

struct SearchLimit {
    int64_t limit_bytes = 0;
    /// A group that fills the limit counts as slower by this share, so that the search leaves the
    /// allocator some free room.
    double fullness_penalty = 0;
    /// A group of these cuts may exceed the limit by as much as it must, and by `slack_bytes`.
    const SmallestCuts* smallest = nullptr;
    int64_t slack_bytes = 0;
};

Route fastest_cuts(Groupings& groupings, const SearchLimit& limit);

} // namespace carina::cascade
