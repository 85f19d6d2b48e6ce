// A quick estimate of how well weights compress.
#pragma once

#include <carina/ethos_u/arithmetic.hpp>

#include <functional>

namespace carina::ethos_u {

struct WeightDensity {
    double bits_per_weight = 8, bits_per_padding = 1;
};
/// The order in which a chip is likely to take some weights, with the padding that it adds.
struct TypicalOrder {
    std::function<int64_t(const Weights&)> count;
    std::function<std::vector<int16_t>(const Weights&)> arrange;
};

/// From a sample of the values, at a small fraction of the cost of compressing them.
WeightDensity estimate_density(const Weights& weights, bool depthwise, const TypicalOrder& order);

} // namespace carina::ethos_u
