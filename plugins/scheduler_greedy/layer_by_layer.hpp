// The greedy scheduler's one schedule. The cascade scheduler takes it as a finalist too.
#pragma once

#include <carina/scheduler.hpp>

namespace carina {

Schedule layer_by_layer(Problem& problem, int64_t budget);

} // namespace carina
