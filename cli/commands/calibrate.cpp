#include "cli/python.hpp"

namespace carina::cli {
namespace {

ExitCode calibrate(const Arguments& arguments) {
    hand_over_to_python("calibrate", arguments.list(""));
}

const Registration registration({
    .name = "calibrate",
    .summary = "Fit a board to measured cycles, or write probes that measure and test one.",
    .unparsed = true,
    .run = calibrate,
});

} // namespace
} // namespace carina::cli
