// Unwraps a driver payload, COP1 or COP2, as the driver would.
#pragma once

#include "ethos_u55_u65/accelerator.hpp"

#include <carina/values.hpp>

#include <optional>

namespace carina::ethos_u::decoded {

struct Payload {
    const Accelerator* accelerator = nullptr;
    int version = 1; ///< 1 for COP1, 2 for COP2.
    /// Points into the bytes that were unwrapped.
    std::span<const uint8_t> stream;
    int64_t fast_memory_bytes = 0; ///< What a COP2 payload asks of the driver.
};

/// Unset if the bytes are no payload, or one for none of `accelerators()`. Throws `Error` for a
/// payload that the driver would refuse.
std::optional<Payload> try_unwrap(std::span<const uint8_t> bytes);
/// The same, but it throws `Error` in place of returning nothing.
Payload unwrap(std::span<const uint8_t> bytes);

/// The little-endian word at a byte offset.
inline uint32_t word_at(std::span<const uint8_t> bytes, size_t offset) {
    const uint8_t* at = bytes.data() + offset;
    return at[0] | at[1] << 8 | at[2] << 16 | uint32_t{at[3]} << 24;
}

} // namespace carina::ethos_u::decoded
