// The weight compressor.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace carina::ethos_u {

/// The stream that decodes to `weights`, which lie in -255..255: a multiple of 16 bytes.
std::vector<uint8_t> compress_weights(std::span<const int16_t> weights);

} // namespace carina::ethos_u
