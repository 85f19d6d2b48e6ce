// Lets a part outside core/ give `carina estimate` a memory system in another tool's terms.
#pragma once

#include "cli/command.hpp"
#include "study/judging.hpp"

namespace carina::cli {

/// A static one adds its flags to the command.
struct ForeignBoard {
    /// If any of the flags is given, it replaces the memory system of the subject's board.
    using Apply = void (*)(const Arguments& arguments, study::Subject& subject);

    ForeignBoard(const std::vector<Flag>& flags, const std::vector<std::string>& examples,
                 Apply apply);
};

} // namespace carina::cli
