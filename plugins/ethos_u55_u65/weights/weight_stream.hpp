// Weight and scale streams, as these chips order them.
#pragma once

#include "ethos_u/weights/density.hpp"
#include "ethos_u55_u65/accelerator.hpp"

#include <carina/ethos_u/arithmetic.hpp>

namespace carina::ethos_u {

enum class Traversal : uint8_t { DepthFirst = 0, PartKernelFirst = 1, Depthwise = 2 };

/// All that the order of a stream depends on, beside the accelerator.
struct WeightOrder {
    Traversal traversal = Traversal::DepthFirst;
    int block_depth = 16; ///< Over all cores.
    int input_bits = 8;
    int dilation_y = 1, dilation_x = 1;
};

/// The weights, padding included, in all cores' streams for `outputs` output channels.
int64_t padded_weight_count(const Accelerator& accelerator, const Weights& weights,
                            const WeightOrder& order, int outputs);

/// For the order that pads them least.
WeightDensity estimate_density(const Weights& weights, bool depthwise);

/// One core's stream for a job that makes `channels`: a multiple of 16 bytes, or none if the core
/// has no channel.
std::vector<uint8_t> weight_stream(const Accelerator& accelerator, const Weights& weights,
                                   const WeightOrder& order, Range channels, int core);
/// Likewise. Throws `Error` for a bias or a shift that a record cannot hold.
std::vector<uint8_t> scale_stream(const Accelerator& accelerator,
                                  std::span<const ChannelScale> scales, Range channels, int core);

} // namespace carina::ethos_u
