// The check that a Program computes its Workload, whoever scheduled it.
#pragma once

#include "plan/plan.hpp"

namespace carina {

/// Throws `Error` at the first read that would not find what it expects.
void replay(const Workload& workload, const Program& program, const Chip& chip,
            const Limits& limits);

} // namespace carina
