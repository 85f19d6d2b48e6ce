// Orders of the tasks that may need less memory than the model's own.
#pragma once

#include <carina/scheduler.hpp>

namespace carina::cascade {

/// Distinct orders with the same calls of the NPU as the baseline, the lowest peak first.
/// Without `reorder`, the baseline's alone. Only a `frugal` search gets the order that makes each
/// value just before its use, since the next job then has to wait for it.
std::vector<Order> task_orders(const Problem& problem, bool reorder, bool frugal);

} // namespace carina::cascade
