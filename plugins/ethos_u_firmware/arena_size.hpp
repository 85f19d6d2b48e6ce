// How much arena to give TFLite Micro.
#pragma once

#include "model_outline.hpp"

namespace carina::firmware {

struct ArenaSize {
    int64_t planned_bytes = 0; ///< Exact: up to the end of the last tensor that has an offset.
    /// Generous allowances for what TFLite Micro adds.
    int64_t bookkeeping_bytes = 0, kernel_bytes = 0, unplanned_bytes = 0;
};

ArenaSize arena_size(const Graph& model, const ModelOutline& outline);

} // namespace carina::firmware
