// All lowerings. Each file of operators/ adds its own.
#pragma once

#include "ethos_u/lowering/rule.hpp"

namespace carina::ethos_u {

using Catalogue = std::vector<Lowering>;

/// In the manual's order.
const Catalogue& catalogue();

} // namespace carina::ethos_u
