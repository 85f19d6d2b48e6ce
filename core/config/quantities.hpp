// Quantities with units, as users write them.
#pragma once

#include "config/document.hpp"

#include <optional>

namespace carina {

/// "393216", "384k", "384 KiB", "1.5 MB". Every prefix is a power of 1024.
int64_t read_bytes(const Node& node);
/// Null for no node, and for one that says "none".
const Node* unless_none(const Node* node);
/// `read_bytes`, or unset for those.
std::optional<int64_t> read_size(const Node* node);
/// "500 MHz", "1GHz", "400e6".
double read_hertz(const Node& node);
/// "80 ns", "20ms", "1.5 s". The unit is required.
double read_seconds(const Node& node);
/// A whole number of cycles, or a time, which is rounded up to cycles of that clock.
int read_cycles(const Node& node, double clock_hz, int most);
/// "400 MB/s", "3.2 GB/s", "100 MiB/s", "800 Mbit/s". As in data sheets, MB is a million bytes.
double read_bytes_per_second(const Node& node);

} // namespace carina
