#include "cli/pipeline_flags.hpp"

#include <tbb/global_control.h>

#include <optional>

namespace carina::cli {

std::vector<Flag> with_pipeline_flags(std::vector<Flag> flags) {
    const PipelineRequest unset;
    flags.push_back({"--board", "NAME|FILE",
                     "One of `carina boards`, or a YAML file (default: " + unset.board + ")."});
    flags.push_back({"--pipeline", "NAME|FILE",
                     "speed (the default), size, conservative, greedy, or a YAML file."});
    flags.push_back(
        {"--set", "KEY=VALUE", "Override one key of the board or the pipeline.", Count::Repeated});
    return flags;
}

PipelineRequest pipeline_request(const Arguments& arguments) {
    PipelineRequest request;
    request.board = arguments.text("--board", request.board);
    request.pipeline = arguments.text("--pipeline", request.pipeline);
    for (const std::string& assignment : arguments.list("--set")) {
        request.overrides.push_back(parse_override(assignment));
    }
    if (arguments.has("--sram-budget")) {
        request.overrides.push_back(
            {"memory.sram_budget", arguments.text("--sram-budget"), "--sram-budget"});
    }
    return request;
}

Flag jobs_flag() {
    return {"-j,--jobs", "N", "The most threads to use. The result is the same for any number."};
}

void limit_threads(const Arguments& arguments) {
    static std::optional<tbb::global_control> control;
    if (arguments.has("--jobs")) {
        control.emplace(tbb::global_control::max_allowed_parallelism,
                        static_cast<size_t>(arguments.integer("--jobs", 1, 1, 1024)));
    }
}

} // namespace carina::cli
