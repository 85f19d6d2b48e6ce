#include "ethos_u85/instruments.hpp"

CARINA_PLUGIN("ethos_u85", CARINA_VERSION, registry) {
    carina::ethos_u85::register_instruments(registry);
}
