// The end of every kernel: scaling, the zero point, the clamp, a table or curve, and the write.
#pragma once

#include "ethos_u/instruments/memory.hpp"
#include "ethos_u55_u65/decoder/operation.hpp"

#include <algorithm>

namespace carina::ethos_u::decoded {

/// x * multiplier >> shift, exactly, but cut to 63 bits: later steps keep no more than 32.
inline int64_t scale(int64_t x, Scaling scaling, code::Rounding rounding) {
    __extension__ using Wide = __int128;
    constexpr int64_t limit = int64_t{1} << 62, nudge = int64_t{1} << 30;
    const Wide one = Wide{1} << scaling.shift;
    Wide product = Wide{x} * scaling.multiplier;
    if (rounding == code::Rounding::Truncate) {
        product += x < 0 ? one - 1 : 0;
    } else {
        // TFLite rounds once at bit 31 and again at the end; together that is this one nudge.
        const bool twice = rounding == code::Rounding::Double && scaling.shift > 31;
        product += (one >> 1) + (twice ? nudge - (x >> 63 & 2 * nudge) : 0);
    }
    return static_cast<int64_t>(std::clamp<Wide>(product >> scaling.shift, -limit, limit));
}

class OutputStage {
public:
    /// Stored values are also appended to `observed`, unless it is null.
    OutputStage(const KernelOperation& kernel, CallMemory& memory, std::vector<int32_t>* observed);

    /// Calls `compute(y, x, results)` for each pixel, which sets every channel's scaled result.
    template <class Compute> void produce(Compute compute) {
        for (int y = 0; y < kernel_.ofm.height; ++y) {
            for (int x = 0; x < kernel_.ofm.width; ++x) {
                compute(y, x, std::span<int64_t>(results_));
                store(y, x);
            }
        }
    }

private:
    void store(int y, int x);
    void clamp_results(int64_t zero_point, int64_t low, int64_t high);
    void look_up();

    const KernelOperation& kernel_;
    CallMemory& memory_;
    std::vector<int32_t>* observed_;
    std::vector<int64_t> results_;
    std::vector<int32_t> stored_;
};

} // namespace carina::ethos_u::decoded
