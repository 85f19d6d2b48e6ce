// What follows from a lowered Workload as a whole.
#pragma once

#include "ethos_u/architecture/packing.hpp"

#include <carina/workload.hpp>

namespace carina::ethos_u {

/// Sets each buffer's legal layouts and each task's granules, and numbers the distinct constants.
Workload finish_workload(const Packer& packer, const Target& target, Workload workload);

} // namespace carina::ethos_u
