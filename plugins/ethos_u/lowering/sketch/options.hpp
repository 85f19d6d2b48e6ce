// What the user and the host ask of a lowering.
#pragma once

#include <carina/architecture.hpp>
#include <carina/plugin.hpp>

namespace carina::ethos_u {

struct LoweringOptions {
    bool exact = false; ///< Operators that would not match the reference stay on the CPU.
    std::vector<std::string> cpu_operators; ///< Types or names of operators to leave on the CPU.
    Form form = Form::Quick;
    int edition = newest_edition;
    bool proven_only = false; ///< See `Target`, and proven.hpp for what is then avoided.
    Runtime runtime;
};

} // namespace carina::ethos_u
