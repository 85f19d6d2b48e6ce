// From a Draft to a Program: addresses for everything, and the transfers among the steps.
#pragma once

#include "plan/draft.hpp"

namespace carina {

/// Also writes the offsets and the loads' starts into `draft.schedule`.
Program expand(const PlanContext& context, Draft& draft);

/// Writes the copies' starts into `draft.schedule`.
void name_starts(Draft& draft);

/// The SRAM's items: its areas, then the copies.
MemoryItems sram_items(const PlanContext& context, const Draft& draft);

} // namespace carina
