// Reading TOSA files.
#pragma once

#include <carina/graph.hpp>

namespace carina::tosa {

bool is_tosa(const Bytes& file);

/// The block `main`. A Boolean becomes an int8 of 0 or 1, an int4 an int8, and an int48 an int64.
/// Throws `Error` if the file is damaged, of another version, not of integers, or past a limit.
Graph read_tosa(const Bytes& file);

} // namespace carina::tosa
