// Rough cycle counts, to choose between equal ways of lowering before any block or memory is known.
#pragma once

#include "ethos_u/lowering/sketch/window.hpp"

namespace carina::ethos_u {

/// What a job costs beside its work: fetching its commands, and filling and draining the pipeline.
inline constexpr double job_cycles = 300;

/// Of a convolution, depthwise convolution or pool. It needs no weights.
double cycles_of(const Accelerator& accelerator, const Window& window);
double cycles_of(const Accelerator& accelerator, const SketchTask& task);
/// Of `task`, if its first input and its output had these shapes.
double cycles_of(const Accelerator& accelerator, const SketchTask& task, Shape4 input,
                 Shape4 output);

} // namespace carina::ethos_u
