#pragma once

#include "compat/vela_config.hpp"
#include "compat/vela_flags.hpp"

namespace carina::compat {

/// The board YAML that describes the same system.
std::string board_file(const VelaConfig& config, const AcceleratorName& accelerator);

} // namespace carina::compat
