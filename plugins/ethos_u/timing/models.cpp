#include "ethos_u/timing/models.hpp"

#include "ethos_u/components.hpp"

namespace carina::ethos_u {

void register_performance_models(Registry& registry) {
    register_analytic(registry);
    register_timeline(registry);
}

} // namespace carina::ethos_u
