#pragma once

#include "finalist.hpp"

namespace carina::cascade {

/// Appends the judged finalists of the speed goal. False if the budget is so near the least that
/// the model needs that the size goal's finalists must be tried too.
bool add_fast_finalists(Problem& problem, const Features& features, const Order& order,
                        int64_t budget_bytes, std::vector<Finalist>& finalists);

} // namespace carina::cascade
