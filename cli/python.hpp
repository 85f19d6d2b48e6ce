// Handing a command over to the Python package, which has the reference kernels.
#pragma once

#include "cli/command.hpp"

#include <carina/values.hpp>

namespace carina::cli {

/// Becomes `python -m carina COMMAND WORDS...`; throws `Error` if that cannot start.
[[noreturn]] void hand_over_to_python(const std::string& command, std::vector<std::string> words);

/// See `Simulator::infer`.
std::vector<Bytes> infer_in_python(const Bytes& file, const std::vector<Bytes>& inputs);

} // namespace carina::cli
