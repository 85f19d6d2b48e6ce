// The scheduler: a Problem in, a Schedule out.
#pragma once

#include <carina/schedule.hpp>

namespace carina {

class Problem;

class Scheduler {
public:
    virtual ~Scheduler() = default;
    [[nodiscard]] virtual Schedule schedule(Problem& problem) const = 0;
};

} // namespace carina
