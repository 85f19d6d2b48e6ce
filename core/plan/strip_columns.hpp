// Which columns each task of a series makes in each strip.
#pragma once

#include "plan/usage.hpp"

#include <map>

namespace carina {

struct StripColumns {
    std::vector<Range> made; ///< For each task of the series; empty if it has no part in the strip.
    std::map<BufferId, Range> held; ///< Of each buffer that only the series touches.
};

/// The tasks are in an order in which they can run. Empty if they cannot be cut into so many.
std::vector<StripColumns> strip_columns(const Usage& usage, std::span<const TaskId> series,
                                        int count);

/// The columns of an input that the task reads to make `columns`.
Range columns_read(const Task& task, size_t input, Range columns);

} // namespace carina
