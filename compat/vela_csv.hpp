// Vela's two CSV files: the same columns in the same order and units.
#pragma once

#include "compat/vela_figures.hpp"

namespace carina::compat {

std::string summary_csv(const VelaFigures& figures);
std::string per_layer_csv(const VelaFigures& figures);

} // namespace carina::compat
