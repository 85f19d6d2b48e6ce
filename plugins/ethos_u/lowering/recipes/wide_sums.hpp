// Sums of products of two int16, which need up to 45 bits, for chips whose words have 32.
#pragma once

#include "ethos_u/lowering/building/tasks.hpp"

namespace carina::ethos_u {

/// Two maps of words, which stand for 2^16 * high + low.
struct WideSums {
    View high, low;
};

/// Sums the products over the depth. `b` is broadcast to `a`.
void sum_products(Builder& builder, const View& a, const View& b, const WideSums& sums);
/// Writes sums of `depth` products times a 15-bit multiplier, with halves rounded up.
void rescale_wide(Builder& builder, WideSums sums, int depth, Scale scale, View output);

} // namespace carina::ethos_u
