// The order in which the hardware consumes weights.
#pragma once

#include "ethos_u85/geometry.hpp"

#include <carina/ethos_u/arithmetic.hpp>

namespace carina::ethos_u85 {

/// All that the order of a job's streams depends on.
struct WeightOrder {
    Walk walk;
    Kernel kernel;
    int block_depth = brick_depth, micro_depth = brick_depth;
    int decoders = 1;
    bool one_stream = false; ///< The decoders' shares follow one another, as in the fast format.
};

/// The weights in all streams for that many output channels, padding included.
int64_t padded_count(const WeightOrder& order, int inputs, int outputs);

/// The weights of each stream, with zeros wherever the hardware expects padding.
std::vector<std::vector<int16_t>> ordered_weights(const Weights& weights, const WeightOrder& order,
                                                  Range channels);

} // namespace carina::ethos_u85
