// What a user is told when a model does not fit.
#pragma once

#include "plan/draft.hpp"

namespace carina {

/// The size needed, and the layers and tensors that make the peak.
std::string explain_peak(const PlanContext& context, const Draft& draft, const Program& program,
                         bool searched);

} // namespace carina
