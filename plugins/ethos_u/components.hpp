// The components that both chips' plugins register, under the name of `accelerators()`' family.
#pragma once

#include <carina/plugin.hpp>

namespace carina::ethos_u {

void register_components(Registry& registry);

void register_architecture(Registry& registry);
void register_encoder(Registry& registry);
void register_decoder(Registry& registry);
void register_simulator(Registry& registry);
void register_performance_models(Registry& registry);

} // namespace carina::ethos_u
