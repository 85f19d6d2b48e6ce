#pragma once

#include "finalist.hpp"

namespace carina::cascade {

/// The smallest arena with every buffer in it, or a quicker one within 1% that fits the budget.
Finalist smallest_arena(Problem& problem, const Features& features,
                        const std::vector<Order>& orders);

} // namespace carina::cascade
