// The weight formats beside the standard one: fields of a fixed width, and 2:4 sparsity.
#pragma once

#include <carina/ethos_u/arithmetic.hpp>

namespace carina::ethos_u85 {

/// What some weights allow.
struct WeightFormats {
    uint8_t fast_bits = 0;  ///< 2, 4 or 8; 0 if they lie too far apart.
    bool is_sparse = false; ///< Each four inputs have two zeros, and none passes 127.
};

WeightFormats formats_of(const ethos_u::Weights& weights);

/// Of a fast stream with that many fields.
constexpr int64_t fast_stream_bytes(int64_t count, int bits) {
    return 32 + round_up(divide_up(count * bits, 8), 32);
}
std::vector<uint8_t> fast_stream(std::span<const int16_t> weights, int bits);

} // namespace carina::ethos_u85
