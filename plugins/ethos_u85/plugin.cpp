#include "ethos_u85/components.hpp"

CARINA_PLUGIN("ethos_u85", CARINA_VERSION, registry) {
    using namespace carina::ethos_u85;
    register_architecture(registry);
    register_encoder(registry);
    register_models(registry);
    register_instruments(registry);
}
