#include "cli/pipeline_flags.hpp"
#include "compat/vela_config.hpp"
#include "host/log.hpp"
#include "study/json.hpp"

#include <fmt/core.h>

namespace carina::cli {
namespace {

bool uses_vela_config(const Arguments& arguments) {
    return arguments.has("--config") || arguments.has("--system-config") ||
           arguments.has("--memory-mode");
}

void refuse_two_memory_systems(const Arguments& arguments, const PipelineRequest& request) {
    bool ours = arguments.has("--board");
    for (const Override& setting : request.overrides) {
        ours = ours || setting.key.starts_with("memory") || setting.key == "clock";
    }
    if (ours && uses_vela_config(arguments)) {
        throw Error("two memory systems are given: use either --board and --set memory.KEY=VALUE, "
                    "or Vela's --config, --system-config and --memory-mode");
    }
}

void apply_vela_config(const Arguments& arguments, study::Subject& subject) {
    const compat::VelaChoice choice{.files = arguments.list("--config"),
                                    .system_config = arguments.text("--system-config"),
                                    .memory_mode = arguments.text("--memory-mode"),
                                    .needs_clock = false};
    const compat::VelaConfig config = compat::read_vela_config(choice, subject.file.chip.family);
    subject.pipeline.memory = config.memory;
    subject.pipeline.board = config.system_config;
    subject.warnings = config.warnings;
}

ExitCode estimate(const Arguments& arguments) {
    PipelineRequest request = pipeline_request(arguments);
    refuse_two_memory_systems(arguments, request);
    request.board = arguments.text("--board");
    if (arguments.has("--model")) {
        request.overrides.push_back(
            {"performance.judge.use", yaml_scalar(arguments.text("--model")), "--model"});
    }
    const std::string path = arguments.text("COMPILED");
    study::Subject subject = study::open_subject(path, request);
    if (uses_vela_config(arguments)) {
        apply_vela_config(arguments, subject);
    }
    for (const std::string& warning : subject.warnings) {
        log::warning(warning);
    }
    const Estimate result = subject.estimate(subject.pipeline.judge.name());
    fmt::print("{}", arguments.has("--json") ? study::json_of(subject, result)
                                             : text_of(study::report_of(subject, result, path)));
    return Success;
}

const Registration registration({
    .name = "estimate",
    .summary = "Time any compiler's output on a board, layer by layer, with each cycle's cause.",
    .examples = {"carina estimate model_carina.tflite",
                 "carina estimate model_vela.tflite --board himax-we2 --model analytic --json",
                 "carina estimate model_vela.tflite --config vela.ini --system-config My_Board "
                 "--memory-mode Shared_Sram"},
    .flags = {{"COMPILED", "FILE", "A compiled .tflite or a bare payload.", Count::Required},
              {"--board", "NAME|FILE",
               "One of `carina boards`, or a YAML file (default: the one it was compiled for)."},
              {"--config", "FILE", "Instead of a board: Vela's .ini file.", Count::Repeated},
              {"--system-config", "NAME", "The System_Config section to use."},
              {"--memory-mode", "NAME", "The Memory_Mode section to use."},
              {"--model", "NAME", "timeline (the default), analytic, roofline, or a plugin's."},
              {"--pipeline", "NAME|FILE",
               "A pipeline that loads a model's plugin or sets options."},
              {"--set", "KEY=VALUE", "Override one key of the board or the pipeline.",
               Count::Repeated},
              {"--json", "", "Print JSON, in which `cycles` is the total."}},
    .run = estimate,
});

} // namespace
} // namespace carina::cli
