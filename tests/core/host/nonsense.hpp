#pragma once

#include <carina/plugin.hpp>

void register_nonsense(carina::Registry& registry);
