// The Ethos-U's performance models.
#pragma once

#include <carina/plugin.hpp>

namespace carina::ethos_u {

void register_analytic(Registry& registry);
void register_timeline(Registry& registry);

} // namespace carina::ethos_u
