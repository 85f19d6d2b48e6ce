// Which columns each task of a series makes in each strip, and which rows in each band.
#pragma once

#include "plan/usage.hpp"

#include <map>

namespace carina {

/// One strip, or one band.
struct Spans {
    std::vector<Range> made;        ///< For each task of the series; empty if it has no part.
    std::map<BufferId, Range> held; ///< Of each buffer that only the series touches.
};

/// Cuts along the rows or the columns. The tasks are in an order in which they can run. Empty if
/// they cannot be cut into so many.
std::vector<Spans> cut_spans(const Usage& usage, std::span<const TaskId> series, ViewAxis axis,
                             int count);

/// The rows or columns of an input that the task reads to make those of its output.
Range span_read(const Task& task, size_t input, ViewAxis axis, Range made);

} // namespace carina
