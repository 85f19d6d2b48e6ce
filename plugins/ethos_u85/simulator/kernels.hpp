// What each kind of kernel computes, before its output stage. Results are [y][x][channel], and
// inputs have lost their zero points. Each throws `Error` at a value whose result no reference
// states, such as an accumulator's overflow.
#pragma once

#include "ethos_u/instruments/filter.hpp"
#include "ethos_u/instruments/memory.hpp"
#include "ethos_u85/decoder/operation.hpp"

namespace carina::ethos_u85::decoded {

/// The accumulator of a maximum or a minimum that has seen no value yet.
inline constexpr int64_t no_value = INT64_MIN;

// These three go on from the accumulators that they are given.
void convolve(const KernelOperation& kernel, const Values<int32_t>& input, const Filter& filter,
              std::span<int64_t> accumulators);
void multiply_matrices(const KernelOperation& kernel, const Values<int32_t>& input,
                       const Values<int32_t>& weights, std::span<int64_t> accumulators);
void pool(const KernelOperation& kernel, const Values<int32_t>& input,
          std::span<int64_t> accumulators);

void resize(const KernelOperation& kernel, const Values<int32_t>& input,
            std::span<int64_t> results);
/// A unary kernel does not read `second`.
void combine(const KernelOperation& kernel, const Values<int32_t>& first,
             const Values<int32_t>& second, std::span<int64_t> results);

/// Calls `visit(y, x, channels)` for each pixel of the results.
template <class Visit>
void for_each_pixel(const Shape4& size, std::span<int64_t> results, Visit visit) {
    for (int y = 0; y < size.h; ++y) {
        for (int x = 0; x < size.w; ++x, results = results.subspan(size.c)) {
            visit(y, x, results.first(size.c));
        }
    }
}

} // namespace carina::ethos_u85::decoded
