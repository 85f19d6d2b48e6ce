// Weights and scales for each of the one or two cores.
#pragma once

#include "ethos_u/architecture/packing.hpp"
#include "ethos_u55_u65/accelerator.hpp"

namespace carina::ethos_u {

std::unique_ptr<Packer> packer_of(const Accelerator& accelerator);

} // namespace carina::ethos_u
