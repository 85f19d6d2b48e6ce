#pragma once

#include "compat/ini_file.hpp"

namespace carina::compat {

/// Arm's reference systems and memory modes for each Ethos-U, under Vela's names.
std::vector<IniSection> reference_sections();

} // namespace carina::compat
