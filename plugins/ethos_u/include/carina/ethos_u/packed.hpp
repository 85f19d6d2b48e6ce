// How an Ethos-U's feature maps and packed constants lie in memory.
#pragma once

#include <cstddef>

namespace carina::ethos_u {

/// The channels of a pixel that lie together in `Layout::Bricks`, which Arm calls NHCWB16.
inline constexpr int brick_depth = 16;

/// The `Packed::sections` of weights and of scales give the size in bytes of each core's scale
/// stream and weight stream, in the order in which they lie. A step finds its scales in its
/// constant of the role `Scales` if it has one, and else with its weights. Streams that belong to
/// the other constant have size 0.
constexpr size_t scale_section(int core) {
    return static_cast<size_t>(core) * 2;
}
constexpr size_t weight_section(int core) {
    return scale_section(core) + 1;
}

} // namespace carina::ethos_u
