// The cuts that need the least memory, whatever the time.
#pragma once

#include "groupings.hpp"

namespace carina::cascade {

struct SmallestCuts {
    int64_t peak_bytes = 0;
    /// By position: the group that holds it, and that group's peak.
    std::vector<Range> groups;
    std::vector<int64_t> group_peaks;
};

/// The peak while CPU operators run, which no cut can lower.
int64_t cpu_peak_bytes(Groupings& groupings);
int64_t least_peak_bytes(Groupings& groupings);

struct StripCuts {
    int64_t peak_bytes = 0;                       ///< An estimate.
    std::vector<std::pair<Range, Tiling>> series; ///< By position.
};

/// The lowest peak with no finer cut than `tiling`. It has no series if that is above `most_bytes`.
StripCuts smallest_strips(Groupings& groupings, Tiling tiling, int64_t most_bytes);

/// Of the cuts with that peak, ones whose other groups stay well below it, since an allocator
/// cannot fill every group to the brim.
SmallestCuts smallest_cuts(Groupings& groupings, int64_t peak_bytes);

} // namespace carina::cascade
