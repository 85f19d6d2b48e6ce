// Unwraps a driver payload, COP1 or COP2, as the driver would.
#pragma once

#include <carina/error.hpp>
#include <carina/values.hpp>

#include <optional>

namespace carina::ethos_u::decoded {

/// What either kind of payload says.
struct Wrapping {
    int version = 1; ///< 1 for COP1, 2 for COP2.
    uint32_t config_word = 0, id_word = 0;
    /// Points into the bytes that were unwrapped.
    std::span<const uint8_t> stream;
    int64_t fast_memory_bytes = 0; ///< What a COP2 payload asks of the driver.
};

/// Unset if the bytes are no payload. Throws `Error` for one that is malformed.
std::optional<Wrapping> read_wrapping(std::span<const uint8_t> bytes);

/// What a driver compares a payload with.
struct Identity {
    std::string_view name, family;
    uint32_t config_word = 0, id_word = 0;
};

/// Whether the payload in `bytes` names that product and size. Throws `Error` if it does, and the
/// driver would still refuse it.
bool is_for(const Identity& chip, const Wrapping& wrapping, std::span<const uint8_t> bytes);

/// A payload for one of a family's accelerators.
template <class Accelerator> struct PayloadFor : Wrapping {
    const Accelerator* accelerator = nullptr;
};

/// Unset if the bytes are no payload, or one for none of `accelerators`.
template <class Accelerator>
std::optional<PayloadFor<Accelerator>> unwrap_for(std::span<const Accelerator> accelerators,
                                                  std::string_view family, uint32_t id_word,
                                                  std::span<const uint8_t> bytes) {
    const std::optional<Wrapping> wrapping = read_wrapping(bytes);
    for (const Accelerator& each : accelerators) {
        if (wrapping && is_for({each.name, family, each.config_word, id_word}, *wrapping, bytes)) {
            return PayloadFor<Accelerator>{*wrapping, &each};
        }
    }
    return std::nullopt;
}

/// Throws `Error` if there is none.
template <class Payload>
Payload required(const std::optional<Payload>& payload, std::string_view family) {
    if (!payload) {
        throw Error("the bytes are not a driver payload for an " + std::string(family));
    }
    return *payload;
}

/// The little-endian word at a byte offset.
inline uint32_t word_at(std::span<const uint8_t> bytes, size_t offset) {
    const uint8_t* at = bytes.data() + offset;
    return at[0] | at[1] << 8 | at[2] << 16 | uint32_t{at[3]} << 24;
}

} // namespace carina::ethos_u::decoded
