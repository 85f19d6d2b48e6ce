// What the drop-in prints. Scripts search it for Vela's labels, so those stay as they are.
#pragma once

#include "compat/vela_figures.hpp"

namespace carina::compat {

/// Configuration, memory, operators and time.
std::string summary_text(const VelaFigures& figures);
std::string weights_text(const VelaFigures& figures);
std::string cycles_text(const VelaFigures& figures);
std::string layers_text(const VelaFigures& figures);

} // namespace carina::compat
