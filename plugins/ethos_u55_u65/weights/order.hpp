// The order in which the hardware consumes weights.
#pragma once

#include "ethos_u55_u65/weights/weight_stream.hpp"

namespace carina::ethos_u {

/// The weights of one core's stream, with zeros wherever the hardware expects padding.
std::vector<int16_t> ordered_weights(const Accelerator& accelerator, const Weights& weights,
                                     const WeightOrder& order, Range channels, int core);

} // namespace carina::ethos_u
