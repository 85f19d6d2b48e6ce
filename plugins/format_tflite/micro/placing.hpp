// Where TFLite Micro's greedy planner puts whatever has no planned offset.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace carina::micro {

/// A tensor or a working buffer.
struct Lodger {
    /// The moment before the first operator.
    static constexpr int start = -1;

    int64_t bytes = 0;
    std::optional<int64_t> offset;
    int first = start, last = start; ///< The moments in which it is alive; both are included.

    /// Only the first use that creates it counts as its beginning.
    void use(int created, int now) {
        first = first == start ? created : first;
        last = now;
    }
};

/// The end of the highest lodger. Planned offsets are taken as they are. Each other lodger, the
/// largest first, goes to the lowest gap among those that are alive with it.
int64_t place(std::vector<Lodger> lodgers);

} // namespace carina::micro
