// A scheduler's questions reach the architecture and the performance model, and it would get the
// blame for their faults. So they are wrapped: a throw or a senseless answer names its component.
#pragma once

#include "host/catalogue.hpp"

#include <carina/architecture.hpp>

namespace carina {

std::unique_ptr<Architecture> make_architecture(const Choice& choice, const Target& target);
std::unique_ptr<PerformanceModel> make_performance_model(const Choice& choice,
                                                         const Target& target);

} // namespace carina
