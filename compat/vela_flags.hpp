// Vela's command line, and the pipeline that it stands for.
#pragma once

#include "cli/command.hpp"
#include "config/overlay.hpp"

#include <optional>

namespace carina::compat {

struct AcceleratorName {
    std::string family; ///< "ethos-u55".
    int macs = 0;
};

/// Reads --accelerator-config. Throws `Error` for one that Carina does not compile for.
AcceleratorName read_accelerator(const std::string& name);
/// The same, with Vela's default.
AcceleratorName accelerator_of(const cli::Arguments& arguments);

/// Unset if the words ask for the help. As in Vela, a flag may be cut to any unique beginning.
/// Logs a note for each flag that has no meaning here, and throws for one that cannot be honoured.
std::optional<cli::Arguments> parse_vela_flags(std::vector<std::string> words);

/// Whether `flag`, or --verbose-all, was given.
bool is_verbose(const cli::Arguments& arguments, const std::string& flag);
/// The stages that the --verbose flags ask to see.
std::vector<std::string> stages_to_dump(const cli::Arguments& arguments);
bool wants_least_sram(const cli::Arguments& arguments);
bool wants_raw_output(const cli::Arguments& arguments);

/// All but the memory system.
PipelineRequest pipeline_request(const cli::Arguments& arguments, bool least_sram);

} // namespace carina::compat
