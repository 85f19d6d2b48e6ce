#pragma once

#include "finalist.hpp"

namespace carina::cascade {

/// Appends the smallest schedule with every buffer in the arena, and quicker ones within 1% of it.
void add_small_finalists(Problem& problem, const Features& features,
                         const std::vector<Order>& orders, std::vector<Finalist>& finalists);

} // namespace carina::cascade
