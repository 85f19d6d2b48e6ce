// Where and when each staged constant is transferred.
#pragma once

#include "plan/draft.hpp"

namespace carina {

/// Writes starts and offsets into `draft.schedule`. See `Problem::place_transfers`.
int64_t place_transfers(const PlanContext& context, Draft& draft, int64_t limit_bytes,
                        int tasks_ahead);

} // namespace carina
