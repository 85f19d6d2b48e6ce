#pragma once

#include "finalist.hpp"

namespace carina::cascade {

/// The quickest within the budget, or a smaller one within 1% of that; unset if none was found.
std::optional<Finalist> quickest_within(Problem& problem, const Features& features,
                                        const Order& order, int64_t budget_bytes);

} // namespace carina::cascade
