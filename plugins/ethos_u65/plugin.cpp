#include "ethos_u55_u65/components.hpp"

CARINA_PLUGIN("ethos_u65", CARINA_VERSION, registry) {
    carina::ethos_u::register_components(registry);
}
