// Decompresses a weight stream: palettes, zero runs and Golomb-Rice codes.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace carina::ethos_u::decoded {

/// The weights, each in -255..255, in the order of the stream. Throws `Error` unless there are
/// exactly `count`, and if the stream is malformed or goes beyond what Arm's encoders write.
std::vector<int16_t> decode_weights(std::span<const uint8_t> stream, size_t count);

} // namespace carina::ethos_u::decoded
