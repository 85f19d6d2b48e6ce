// The short account of a compilation that the user reads on the terminal.
#pragma once

#include <carina/exporter.hpp>

namespace carina::cli {

/// SRAM, flash, time, approximations, and each CPU operator with its reason.
std::string summary(std::span<const Compilation> compilations);
/// Its last part: the CPU operators and the approximations.
std::string operator_lines(const Compilation& compilation);

} // namespace carina::cli
