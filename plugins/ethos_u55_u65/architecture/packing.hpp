// A task's constants as the NPU reads them.
#pragma once

#include "ethos_u55_u65/accelerator.hpp"

#include <carina/architecture.hpp>

namespace carina::ethos_u {

int64_t estimated_weight_bytes(const Accelerator& accelerator, const Task& task, const Block& block,
                               int channels);
int64_t scale_bytes(const Accelerator& accelerator, int channels);

std::vector<ConstantNeed> constants_of(const Accelerator& accelerator, const Workload& workload,
                                       const Task& task, const Block& block, Range channels);
Packed pack_constant(const Accelerator& accelerator, const Workload& workload, const Task& task,
                     const Block& block, Range channels, ConstantRole role);

} // namespace carina::ethos_u
