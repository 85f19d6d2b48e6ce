// Reading a command's flags.
#pragma once

#include "cli/command.hpp"

#include <carina/error.hpp>

#include <optional>

namespace carina::cli {

/// The command line is not one that the program takes.
class UsageError : public Error {
public:
    using Error::Error;
};

/// Unset if the words ask for the help, which is then printed.
std::optional<Arguments> parse(const Command& command, std::vector<std::string> words);
/// Follows --quiet and --verbose.
void set_verbosity(const Arguments& arguments);

} // namespace carina::cli
