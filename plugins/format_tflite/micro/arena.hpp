// The least arena in which one build of TFLite Micro can allocate a model.
#pragma once

#include "format_tflite/micro/kernel_memory.hpp"
#include "format_tflite/micro/loaded_model.hpp"

namespace carina::micro {

/// With `copies_variables`, a variable also gets bytes of its own where it has a planned offset.
int64_t least_arena_bytes(const LoadedModel& model, const Build& build, bool copies_variables);

} // namespace carina::micro
