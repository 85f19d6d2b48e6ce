// The cuts, stripe heights and staging that take the fewest cycles within a limit.
#pragma once

#include "segments.hpp"
#include "smallest_cuts.hpp"

namespace carina::cascade {

struct Route {
    Groupings* groupings = nullptr;
    Residents residents;
    std::vector<Segment> segments;
    double cycles = std::numeric_limits<double>::infinity(); ///< Infinite if nothing fits.
};

/// With `smallest`, a group of that plan may exceed the limit by as much as it must, up to
/// `slack_bytes` more than it does there.
Route fastest_cuts(Groupings& groupings, int64_t limit_bytes,
                   const SmallestCuts* smallest = nullptr, int64_t slack_bytes = 0);

} // namespace carina::cascade
