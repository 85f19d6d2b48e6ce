// The order in which a group's stripes run.
#pragma once

#include "plan/usage.hpp"

namespace carina {

struct Stripe {
    TaskId task{};
    Range rows; ///< Of the task's output.
};

std::vector<Stripe> fire_stripes(const Usage& usage, const Order& order, Range positions,
                                 const Schedule& choices, bool bottom_up);

} // namespace carina
