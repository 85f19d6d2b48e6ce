// One stream of scales, and weights for each of the decoders.
#pragma once

#include "ethos_u/architecture/packing.hpp"
#include "ethos_u85/accelerator.hpp"

namespace carina::ethos_u85 {

std::unique_ptr<Packer> packer_of(const Accelerator& accelerator);

} // namespace carina::ethos_u85
