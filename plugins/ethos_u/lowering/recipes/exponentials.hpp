// What SOFTMAX and LOG_SOFTMAX share: rows, their maxima, and the reference kernels' exponentials
// of an 8-bit value's distance from the maximum.
#pragma once

#include "ethos_u/lowering/recipes/reduction.hpp"

namespace carina::ethos_u {

/// One word for each distance: entry i is for a value that lies 255 - i below the maximum.
using DistanceTable = std::vector<int64_t>;

/// `beta` times the real difference, with 26 fraction bits; INT32_MIN where the reference kernels
/// give up on it.
DistanceTable scaled_distances(const Tensor& input, float beta);
/// Their exponentials, with 31 fraction bits.
DistanceTable exponentials_of(DistanceTable distances);
/// An exponential as it is summed, with 19 fraction bits.
int64_t summand_of(int64_t exponential);
inline constexpr int summand_shift = 12;

/// A tensor whose last axis is the depth, in rows short enough to stream 32-bit values through.
Shape4 softmax_shape(const Tensor& tensor);
/// The word that `table` holds for each value of `input`.
View emit_lookup(Builder& builder, const View& input, const View& maxima,
                 const DistanceTable& table);

} // namespace carina::ethos_u
