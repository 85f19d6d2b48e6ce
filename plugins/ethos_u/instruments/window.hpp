// The window of input under an output pixel, and the accumulators that add it up.
#pragma once

#include "ethos_u/instruments/memory.hpp"

#include <carina/error.hpp>

namespace carina::ethos_u::decoded {

/// The input row (or column) under a tap; negative for padding and for an inserted zero.
inline int source_of(const Axis& axis, Upscale upscale, int output, int tap) {
    const int position = output * axis.stride + tap * axis.dilation - axis.pad_before;
    if (position < 0 || position >= axis.extent ||
        (upscale == Upscale::Zeros && position % 2 == 1)) {
        return -1;
    }
    return upscale == Upscale::None ? position : position / 2;
}

/// Calls `visit(tap, pixel)` for each tap that lies on a real pixel. Taps count along the rows.
template <class Value, class Visit>
void for_each_tap(const Window& window, const Values<Value>& input, int y, int x, Visit visit) {
    const int height = window.y.taps(), width = window.x.taps();
    for (int tap_y = 0; tap_y < height; ++tap_y) {
        const int row = source_of(window.y, window.upscale, y, tap_y);
        for (int tap_x = 0; tap_x < width && row >= 0; ++tap_x) {
            if (const int column = source_of(window.x, window.upscale, x, tap_x); column >= 0) {
                visit(static_cast<size_t>(tap_y) * width + tap_x, input.pixel(row, column));
            }
        }
    }
}

inline int64_t accumulated(int bits, int64_t sum) {
    const int64_t limit = int64_t{1} << (bits - 1);
    if (sum < -limit || sum >= limit) [[unlikely]] {
        throw Error("an accumulator overflows, and the result is not known");
    }
    return sum;
}

} // namespace carina::ethos_u::decoded
