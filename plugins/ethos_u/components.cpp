#include "ethos_u/components.hpp"

namespace carina::ethos_u {

void register_components([[maybe_unused]] Registry& registry) {}

} // namespace carina::ethos_u
