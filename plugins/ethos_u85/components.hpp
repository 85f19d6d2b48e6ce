// The components that the plugin registers.
#pragma once

#include <carina/plugin.hpp>

namespace carina::ethos_u85 {

void register_architecture(Registry& registry);
void register_encoder(Registry& registry);
void register_models(Registry& registry);      ///< `analytic` and `timeline`.
void register_instruments(Registry& registry); ///< The decoder and the simulator.

} // namespace carina::ethos_u85
