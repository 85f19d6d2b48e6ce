#pragma once

#include "finalist.hpp"

namespace carina::cascade {

/// The size goal's answer. `most_slowdown` is the option `max_slowdown`.
Schedule smallest_schedule(Problem& problem, const Features& features,
                           const std::vector<Order>& orders, int64_t budget_bytes,
                           double most_slowdown);

} // namespace carina::cascade
