#include "ethos_u55_u65/components.hpp"

namespace carina::ethos_u {

void register_components(Registry& registry) {
    register_architecture(registry);
    register_encoder(registry);
    register_models(registry);
    register_instruments(registry);
}

} // namespace carina::ethos_u
