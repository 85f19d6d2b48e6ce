#include "ethos_u/components.hpp"

namespace carina::ethos_u {

void register_components(Registry& registry) {
    register_architecture(registry);
    register_encoder(registry);
    register_performance_models(registry);
    register_decoder(registry);
    register_simulator(registry);
}

} // namespace carina::ethos_u
