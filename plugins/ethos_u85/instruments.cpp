#include "ethos_u85/instruments.hpp"

namespace carina::ethos_u85 {

void register_instruments(Registry& /*registry*/) {}

} // namespace carina::ethos_u85
