// Where each step of a Draft finds its constants.
#pragma once

#include "plan/draft.hpp"

namespace carina {

/// Fills in the draft's sources and copies, and the loads of its schedule, from those of `given`.
void add_loads(PlanContext& context, const Schedule& given, Draft& draft);

} // namespace carina
