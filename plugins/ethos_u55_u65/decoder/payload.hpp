// The driver payloads for `accelerators()`.
#pragma once

#include "ethos_u/instruments/payload.hpp"
#include "ethos_u55_u65/accelerator.hpp"
#include "ethos_u55_u65/registers.hpp"

namespace carina::ethos_u::decoded {

using Payload = PayloadFor<Accelerator>;

inline std::optional<Payload> try_unwrap(std::span<const uint8_t> bytes) {
    return unwrap_for(accelerators(), accelerators().front().family, payload::id_word, bytes);
}

inline Payload unwrap(std::span<const uint8_t> bytes) {
    return required(try_unwrap(bytes), accelerators().front().family);
}

} // namespace carina::ethos_u::decoded
