// The reference kernels scale a sum up by shifting it left in 32 bits, which wraps where the NPU
// would saturate. That happens if the converter gives a tiny scale to a result that was always 0.
#pragma once

#include "ethos_u/lowering/building/tasks.hpp"

namespace carina::ethos_u {

/// `emit_window` for `Arithmetic::wraps`: the plain sums as words, which then wrap alike.
void emit_wrapping(Builder& builder, TaskKind kind, const Kernel& kernel, const View& input,
                   const View& output, Arithmetic arithmetic);

} // namespace carina::ethos_u
