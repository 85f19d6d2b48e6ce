// The whole program as a function, for `main` and for the Python package.
#pragma once

#include "cli/command.hpp"

namespace carina::cli {

struct Outcome {
    ExitCode code = Success;
    std::string error;        ///< Empty if the command threw nothing.
    int64_t needed_bytes = 0; ///< See `BudgetError`.
};

/// `words` starts with the name under which the program is run. Several threads may call this.
Outcome run_program(std::vector<std::string> words);

} // namespace carina::cli
