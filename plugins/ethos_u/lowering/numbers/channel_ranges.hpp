// The values that each channel of an 8-bit layer's result can take, whatever its input holds.
#pragma once

#include "ethos_u/lowering/sketch/sketch.hpp"

#include <carina/ethos_u/bounds.hpp>

namespace carina::ethos_u {

using ChannelRanges = std::vector<Bounds>;

/// Whether some tap of the task's kernel may lie on no pixel of its input.
bool reads_padding(const SketchTask& task);

/// Of a convolution or a depthwise task from 8 bits to 8, given those of its input.
ChannelRanges ranges_after(const SketchTask& task, const ChannelRanges& input);

} // namespace carina::ethos_u
