// How many threads a command may use.
#pragma once

#include "cli/command.hpp"

namespace carina::cli {

Flag jobs_flag();
/// Holds the command to the threads that --jobs, and any limit on its memory, allow.
void limit_threads(const Arguments& arguments);

} // namespace carina::cli
