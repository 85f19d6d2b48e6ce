// The commands of one call of the NPU.
#pragma once

#include "ethos_u/accelerator.hpp"

#include <carina/program.hpp>

namespace carina::ethos_u::encoder {

struct CommandStream {
    std::vector<uint32_t> words;
    std::vector<TaskId> tasks; ///< Behind each operation and transfer.
};

/// `steps` are jobs and transfers.
CommandStream encode_steps(const Accelerator& accelerator, const Workload& workload,
                           const Program& program, std::span<const Step> steps,
                           int most_block_dependency);

} // namespace carina::ethos_u::encoder
