#include "ethos_u55_u65/components.hpp"

CARINA_PLUGIN("ethos_u55", CARINA_VERSION, registry) {
    carina::ethos_u::register_components(registry);
}
