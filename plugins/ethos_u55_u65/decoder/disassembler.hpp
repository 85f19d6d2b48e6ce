// A command stream as text. Each entry starts with its byte offset, as the checker reports it.
#pragma once

#include "ethos_u55_u65/decoder/payload.hpp"

namespace carina::ethos_u::decoded {

/// One entry an operation, with the registers that it uses. Throws `Error` if a command makes no
/// sense.
std::string list_operations(const Payload& payload);
/// One line a command, whatever the stream holds.
std::string list_commands(const Payload& payload);

} // namespace carina::ethos_u::decoded
