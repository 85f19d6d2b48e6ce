#include "cli/commands/estimate.hpp"

#include "cli/pipeline_flags.hpp"
#include "host/files.hpp"
#include "host/log.hpp"
#include "study/breakdown.hpp"
#include "study/json.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace carina::cli {
namespace {

std::map<std::string, ForeignBoard::Apply>& foreign_flags() {
    static std::map<std::string, ForeignBoard::Apply> all;
    return all;
}

/// Null if none is given. Refuses one beside a board of Carina's.
ForeignBoard::Apply foreign_board(const Arguments& arguments, const PipelineRequest& request) {
    const auto sets_memory = [](const Override& setting) {
        return setting.key.starts_with("memory") || setting.key == "clock";
    };
    for (const auto& [flag, apply] : foreign_flags()) {
        if (!arguments.has(flag)) {
            continue;
        }
        if (arguments.has("--board") || std::ranges::any_of(request.overrides, sets_memory)) {
            throw Error(fmt::format("two memory systems are given: use either {}, or --board and "
                                    "--set memory.KEY=VALUE",
                                    flag));
        }
        return apply;
    }
    return nullptr;
}

ExitCode estimate(const Arguments& arguments) {
    PipelineRequest request = pipeline_request(arguments);
    const ForeignBoard::Apply apply_foreign = foreign_board(arguments, request);
    request.board = arguments.text("--board");
    if (arguments.has("--model")) {
        request.overrides.push_back(
            {"performance.judge.use", yaml_scalar(arguments.text("--model")), "--model"});
    }
    const std::string path = arguments.text("COMPILED");
    study::Subject subject = study::open_subject(path, request);
    if (apply_foreign != nullptr) {
        apply_foreign(arguments, subject);
    }
    for (const std::string& warning : subject.warnings) {
        log::warning(warning);
    }
    const Estimate result = subject.estimate(subject.pipeline.judge.name());
    const std::string text = arguments.has("--json")
                                 ? study::json_of(subject, result)
                                 : text_of(study::report_of(subject, result, path));
    if (arguments.has("--output")) {
        write_files({{arguments.text("--output"), bytes_of(text)}});
    } else {
        fmt::print("{}", text);
    }
    return Success;
}

const Registration registration({
    .name = "estimate",
    .summary = "Time any compiler's output on a board, layer by layer, with each cycle's cause.",
    .examples = {"carina estimate model_carina.tflite",
                 "carina estimate payload.bin --board himax-we2 --model analytic --json"},
    .flags =
        {{"COMPILED", "FILE", "A compiled .tflite or .npz, or a bare payload.", Count::Required},
         {"--board", "NAME|FILE",
          "One of `carina boards`, or a YAML file (default: the one it was compiled for)."},
         {"--model", "NAME", "timeline (the default), analytic, roofline, or a plugin's."},
         {"--pipeline", "NAME|FILE", "A pipeline that loads a model's plugin or sets options."},
         {"--set", "KEY=VALUE", "Override one key of the board or the pipeline.", Count::Repeated},
         {"--json", "", "Print JSON, in which `cycles` is the total."},
         {"-o,--output", "FILE", "Write the result here instead of printing it."}},
    .run = estimate,
});

} // namespace

ForeignBoard::ForeignBoard(const std::vector<Flag>& flags, const std::vector<std::string>& examples,
                           Apply apply) {
    for (const Flag& flag : flags) {
        foreign_flags()[flag.names] = apply;
    }
    extend_command("estimate", flags, examples);
}

} // namespace carina::cli
