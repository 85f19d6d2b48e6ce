// The commands of one call of the NPU.
#pragma once

#include "ethos_u55_u65/encoder/command_writer.hpp"

#include <carina/program.hpp>

namespace carina::ethos_u::encoder {

struct CommandStream {
    Versions words;
    std::vector<TaskId> tasks; ///< Behind each operation and transfer.
};

struct StreamOptions {
    int most_block_dependency = 3;
    bool proven_only = false; ///< A wait for a transfer is then one for all transfers.
};

/// `steps` are jobs and transfers.
CommandStream encode_steps(const Accelerator& accelerator, const Workload& workload,
                           const Program& program, std::span<const Step> steps,
                           StreamOptions options);

} // namespace carina::ethos_u::encoder
