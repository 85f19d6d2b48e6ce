// The two performance models of these chips.
#include "ethos_u/timing/models.hpp"

#include "ethos_u55_u65/components.hpp"
#include "ethos_u55_u65/timing/block_pricer.hpp"

namespace carina::ethos_u {

void register_models(Registry& registry) {
    timing::add_models<timing::Machine, timing::BlockPricer>(registry,
                                                             timing::calibration_options());
}

} // namespace carina::ethos_u
