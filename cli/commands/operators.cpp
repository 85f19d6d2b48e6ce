#include "cli/pipeline_flags.hpp"
#include "pipeline/pipeline.hpp"

#include <carina/architecture.hpp>

#include <fmt/core.h>

namespace carina::cli {
namespace {

ExitCode operators(const Arguments& arguments) {
    const Pipeline pipeline = load_pipeline(pipeline_request(arguments));
    fmt::print("{}",
               pipeline.architecture.make<Architecture>(pipeline.target())->operator_manual());
    return Success;
}

const Registration registration({
    .name = "operators",
    .summary = "Print which operators run on the NPU, with their constraints.",
    .examples = {"carina operators --board imx93"},
    .flags = with_pipeline_flags({}),
    .run = operators,
});

} // namespace
} // namespace carina::cli
