// Fills the last of the room for resident constants, where no whole layer fits.
#pragma once

#include <carina/scheduler.hpp>

namespace carina {

/// A scheduler that takes `inner`'s answer, and makes further tasks and depth slices of `layers`
/// resident, the first first, until all resident constants take `room_bytes`. It keeps the change
/// only if the model gets quicker in no more SRAM.
std::unique_ptr<Scheduler> topping_up(std::unique_ptr<Scheduler> inner,
                                      std::vector<OperatorId> layers, int64_t room_bytes);

} // namespace carina
