#include "cli/pipeline_flags.hpp"
#include "host/names.hpp"

#include <algorithm>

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

Flag input_shape_flag() {
    return {"--input-shape", "[NAME=]SIZES",
            "Fix the free axes of an input, or of each in turn: 1x96x96x3.", Count::Repeated};
}

PipelineRequest pipeline_request(const Arguments& arguments) {
    PipelineRequest request;
    request.board = arguments.text("--board", request.board);
    request.pipeline = arguments.text("--pipeline", request.pipeline);
    for (const std::string& assignment : arguments.list("--set")) {
        request.overrides.push_back(parse_override(assignment));
    }
    for (const auto& [flag, key] : {std::pair("--sram-budget", "memory.sram_budget"),
                                    {"--resident", "memory.resident"},
                                    {"--max-time", "limits.time"},
                                    {"--max-flash", "limits.flash"},
                                    {"--max-cpu-operators", "limits.cpu_operators"},
                                    {"--max-arena", "limits.arena"}}) {
        if (arguments.has(flag)) {
            request.overrides.push_back({key, arguments.text(flag), flag});
        }
    }
    if (arguments.has("--separate-io")) {
        request.overrides.push_back({"memory.separate_io", "true", "--separate-io"});
    }
    if (arguments.has("--input-shape")) {
        std::vector<std::string> shapes = arguments.list("--input-shape");
        std::ranges::transform(shapes, shapes.begin(), yaml_scalar);
        request.overrides.push_back({"input_shapes", "[" + listed(shapes) + "]", "--input-shape"});
    }
    return request;
}

} // namespace carina::cli
