#include "cli/pipeline_flags.hpp"
#include "cli/report_flags.hpp"
#include "cli/threads.hpp"
#include "host/log.hpp"
#include "study/pages.hpp"

namespace carina::cli {
namespace {

ExitCode explore(const Arguments& arguments) {
    const ReportOutput output(arguments);
    const auto budgets = static_cast<int>(arguments.integer("--budgets", 12, 0, 1000));
    const study::Frontier frontier =
        study::explore(arguments.text("MODEL"), pipeline_request(arguments), budgets);
    const study::Report report = report_of(frontier);
    output.emit(report, "points", [&] { return page_of(report, frontier); });
    for (const std::string& failure : frontier.failures) {
        log::error(failure);
    }
    return frontier.failures.empty() ? Success : Failure;
}

const Registration registration({
    .name = "explore",
    .summary = "Print the frontier of SRAM against time, with the command for each point.",
    .examples = {"carina explore model.tflite --board himax-we2",
                 "carina explore model.tflite --sram-budget 512KiB -o frontier.html"},
    .flags = with_report_flags(with_pipeline_flags({
        {"MODEL", "FILE", "The model to compile.", Count::Required},
        {"--sram-budget", "SIZE", "Look no further than this, such as 512KiB."},
        {"--resident", "SIZE|auto", "Keep so much of the constants in SRAM at every point."},
        {"--separate-io", "", "Keep inputs and outputs outside the arena."},
        {"--budgets", "N", "How many budgets to try between the two ends (default: 12)."},
        input_shape_flag(),
        jobs_flag(),
    })),
    .run = explore,
});

} // namespace
} // namespace carina::cli
