// The end of every kernel: scaling, the zero point, the clamp, and a table or curve.
#pragma once

#include "ethos_u/instruments/filter.hpp"
#include "ethos_u/instruments/memory.hpp"
#include "ethos_u85/decoder/operation.hpp"

namespace carina::ethos_u85::decoded {

__extension__ using Wide = __int128;

/// x * multiplier >> shift, exactly, with the rounding of `mode`.
inline Wide scale(Wide x, Scaling by, const Scaler& mode) {
    const Wide product = x * by.multiplier, unit = Wide{1} << by.shift, half = unit >> 1;
    const int64_t nudge = by.shift > 31 - mode.double_offset ? 1 << (30 - mode.double_offset) : 0;
    switch (mode.rounding) {
    case code::Rounding::Double:
        return (product + half + (product >= 0 ? nudge : -nudge)) >> by.shift;
    case code::Rounding::Natural: return (product + half) >> by.shift;
    case code::Rounding::DoubleUp: return (product + half + nudge) >> by.shift;
    case code::Rounding::Symmetric:
        return product >= 0 ? (product + half) >> by.shift : -((half - product) >> by.shift);
    case code::Rounding::ToZero: return product / unit;
    case code::Rounding::Down: break;
    }
    return product >> by.shift;
}

/// What is left of a value in a type.
inline int64_t low_bits(Wide value, const FeatureMap& type) {
    const int spare = 64 - type.bits();
    const uint64_t bits = static_cast<uint64_t>(value) << spare;
    return type.is_signed ? static_cast<int64_t>(bits) >> spare
                          : static_cast<int64_t>(bits >> spare);
}

/// Turns what a kernel has computed, as [y][x][channel], into the values of its OFM's type.
/// `channels` is empty with the global scale.
void finish_results(const KernelOperation& kernel, std::span<const ChannelRecord> channels,
                    const CallMemory& memory, std::span<int64_t> results);

} // namespace carina::ethos_u85::decoded
