#pragma once

#include "finalist.hpp"

#include <carina/byte_range.hpp>

namespace carina::cascade {

/// The speed goal's answer.
Schedule quickest_schedule(Problem& problem, const Features& features,
                           const std::vector<Order>& orders, int64_t budget_bytes);

/// Appends the judged finalists of the speed goal. False if the budget is so near the least that
/// the model needs that the size goal's finalists must be tried too.
bool add_fast_finalists(Problem& problem, const Features& features, const Order& order,
                        int64_t budget_bytes, std::vector<Finalist>& finalists);

/// Finalists at sizes some 10% apart, wherever that is clearly quicker than the size before.
void add_finalists_between(Problem& problem, const Features& features, const Order& order,
                           ByteRange range, std::vector<Finalist>& finalists);

} // namespace carina::cascade
