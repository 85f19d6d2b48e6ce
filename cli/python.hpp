// Handing a command over to the Python package, which has the reference kernels and can load
// plugins in Python.
#pragma once

#include "cli/command.hpp"

#include <carina/values.hpp>

namespace carina::cli {

/// For commands that run inside Python: the interpreter to start where they need another.
void set_python(std::string interpreter);

/// Runs this whole command line again inside Python, which can load `plugin`.
[[noreturn]] void start_over_in_python(const std::string& plugin, std::vector<std::string> words);

/// Becomes `python -m carina COMMAND WORDS...`; throws `Error` if that cannot start.
[[noreturn]] void hand_over_to_python(const std::string& command, std::vector<std::string> words);

/// See `Simulator::infer`.
std::vector<Bytes> infer_in_python(const Bytes& file, const std::vector<Bytes>& inputs);

} // namespace carina::cli
