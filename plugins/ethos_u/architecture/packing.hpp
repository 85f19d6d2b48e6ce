// A task's constants as the NPU reads them.
#pragma once

#include "ethos_u/accelerator.hpp"

#include <carina/architecture.hpp>

namespace carina::ethos_u {

/// `Packed::sections` has the size of each core's scale stream and weight stream, in the order in
/// which they lie. Streams that belong to another constant have size 0.
constexpr size_t scale_section(int core) {
    return static_cast<size_t>(core) * 2;
}
constexpr size_t weight_section(int core) {
    return scale_section(core) + 1;
}

int64_t estimated_weight_bytes(const Accelerator& accelerator, const Task& task, const Block& block,
                               int channels);
int64_t scale_bytes(const Accelerator& accelerator, int channels);

std::vector<ConstantNeed> constants_of(const Accelerator& accelerator, const Workload& workload,
                                       const Task& task, const Block& block, Range channels);
Packed pack_constant(const Accelerator& accelerator, const Workload& workload, const Task& task,
                     const Block& block, Range channels, ConstantRole role);

} // namespace carina::ethos_u
