// The components that read, run and time the Ethos-U85's command streams.
#pragma once

#include <carina/plugin.hpp>

namespace carina::ethos_u85 {

/// The decoder, the simulator, and the performance models `analytic` and `timeline`.
void register_instruments(Registry& registry);

} // namespace carina::ethos_u85
