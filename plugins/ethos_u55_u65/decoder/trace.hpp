// A command stream as the chip-neutral Trace that performance models price.
#pragma once

#include "ethos_u55_u65/decoder/payload.hpp"

#include <carina/performance.hpp>

namespace carina::ethos_u::decoded {

/// Throws `Error` if a command makes no sense, or asks for more work than can be timed.
Trace trace_of(const Payload& payload);

} // namespace carina::ethos_u::decoded
