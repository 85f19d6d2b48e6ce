// The blocks of the tasks whose Schedule names none.
#pragma once

#include "plan/draft.hpp"

namespace carina {

/// Sets the block of every job of the draft, and of every NPU task of its schedule.
void choose_blocks(PlanContext& context, const Schedule& given, Draft& draft);

} // namespace carina
