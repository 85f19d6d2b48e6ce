// What each kind of kernel computes. Inputs are read whole before any output is written, which is
// what the chip does too unless the two race. Each throws `Error` at a value whose result no
// reference states, such as an accumulator's overflow.
#pragma once

#include "ethos_u/instruments/filter.hpp"
#include "ethos_u55_u65/simulator/output_stage.hpp"

namespace carina::ethos_u::decoded {

/// CONV and DEPTHWISE.
void convolve(const KernelOperation& kernel, const Values<int32_t>& input, const Filter& filter,
              std::span<const ChannelRecord> channels, OutputStage& output);

void pool(const KernelOperation& kernel, const Values<int32_t>& input, OutputStage& output);

/// `second` is IFM2, or the scalar as a map of one element; it is not read by a unary kernel.
void combine(const KernelOperation& kernel, const Values<int32_t>& input,
             const Values<int32_t>& second, OutputStage& output);

} // namespace carina::ethos_u::decoded
