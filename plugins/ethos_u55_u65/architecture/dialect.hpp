// The limits and the rough costs by which the shared lowering serves these two chips.
#pragma once

#include "ethos_u/lowering/sketch/dialect.hpp"
#include "ethos_u55_u65/accelerator.hpp"

namespace carina::ethos_u {

Dialect dialect_of(const Accelerator& accelerator);

} // namespace carina::ethos_u
