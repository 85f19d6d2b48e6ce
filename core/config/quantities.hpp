// Quantities with units, as users write them.
#pragma once

#include "config/document.hpp"

namespace carina {

/// "393216", "384k", "384 KiB", "1.5 MB". Every prefix is a power of 1024.
int64_t read_bytes(const Node& node);
/// "500 MHz", "1GHz", "400e6".
double read_hertz(const Node& node);

} // namespace carina
