#pragma once

#include "finalist.hpp"

namespace carina::cascade {

/// A Problem, whole or cut into strips, and the best order of its tasks.
struct Variant {
    Problem* problem = nullptr;
    Order order;
};

/// Appends the smallest schedule with every buffer in the arena, and quicker ones within 1% of it.
/// Gives the ways of cutting strips that promise to be smaller still, the smallest last.
std::vector<Variant> add_small_finalists(Problem& problem, const Features& features,
                                         const std::vector<Order>& orders,
                                         std::vector<Finalist>& finalists);

} // namespace carina::cascade
