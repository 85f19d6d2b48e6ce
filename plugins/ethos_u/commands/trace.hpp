// A command stream as the chip-neutral Trace that performance models price.
#pragma once

#include "ethos_u/commands/payload.hpp"

#include <carina/performance.hpp>

namespace carina::ethos_u::decoded {

/// Throws `Error` if a command makes no sense.
Trace trace_of(const Payload& payload);

} // namespace carina::ethos_u::decoded
