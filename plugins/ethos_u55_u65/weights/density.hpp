// A quick estimate of how well weights compress.
#pragma once

#include <carina/ethos_u/arithmetic.hpp>

namespace carina::ethos_u {

struct WeightDensity {
    double bits_per_weight = 8, bits_per_padding = 1;
};
/// From a sample of the values, at a small fraction of the cost of compressing them.
WeightDensity estimate_density(const Weights& weights, bool depthwise);

} // namespace carina::ethos_u
