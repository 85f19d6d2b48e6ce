#include "cli/command.hpp"
#include "pipeline/compiled_file.hpp"

#include <fmt/core.h>

namespace carina::cli {
namespace {

ExitCode check(const Arguments& arguments) {
    const std::string path = arguments.text("COMPILED");
    const CompiledFile file = open_compiled(path);
    const bool quiet = arguments.has("--quiet");
    int errors = 0, warnings = 0;
    for (size_t i = 0; i < file.calls.size(); ++i) {
        for (const Finding& finding : file.decoder->check(file.calls[i], true)) {
            ++(finding.doubtful ? warnings : errors);
            if (!finding.doubtful || !quiet) {
                fmt::print("call {} at {:#06x}: {}: {} [{}]\n", i, finding.offset,
                           finding.doubtful ? "warning" : "error", finding.message, finding.rule);
            }
        }
    }
    if (!quiet) {
        fmt::print("{} {} for {} (calls: {}, errors: {}, warnings: {})\n", path,
                   errors == 0 ? "passes" : "fails", file.chip.name, file.calls.size(), errors,
                   warnings);
    }
    return errors == 0 ? Success : Failure;
}

const Registration registration({
    .name = "check",
    .summary = "Check any compiler's commands for races and illegal values.",
    .examples = {"carina check model_carina.tflite"},
    .flags = {{"COMPILED", "FILE", "A compiled .tflite or .npz, or a bare payload.",
               Count::Required}},
    .run = check,
});

} // namespace
} // namespace carina::cli
