#pragma once

#include "compat/ini_file.hpp"

namespace carina::compat {

/// Arm's reference systems and memory modes for the Ethos-U55 and U65, under Vela's names.
std::vector<IniSection> reference_sections();

} // namespace carina::compat
