#pragma once

#include "finalist.hpp"

namespace carina::cascade {

/// Appends the judged finalists of the speed goal. False if the search came so near
/// the least room that the size goal's must be tried too.
bool add_quick_finalists(Problem& problem, const Features& features, const Order& order,
                         int64_t budget_bytes, std::vector<Finalist>& finalists);

} // namespace carina::cascade
