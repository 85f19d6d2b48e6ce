// The flags that choose a configuration, for every command that takes one.
#pragma once

#include "cli/command.hpp"
#include "config/overlay.hpp"

namespace carina::cli {

/// `flags`, then --board, --pipeline and --set.
std::vector<Flag> with_pipeline_flags(std::vector<Flag> flags);
Flag input_shape_flag();

/// Also reads --sram-budget and --input-shape, for a command that declares them.
PipelineRequest pipeline_request(const Arguments& arguments);

} // namespace carina::cli
