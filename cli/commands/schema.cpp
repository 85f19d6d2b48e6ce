#include "cli/schema.hpp"

#include "cli/pipeline_flags.hpp"
#include "pipeline/pipeline.hpp"

#include <fmt/core.h>

namespace carina::cli {
namespace {

ExitCode schema(const Arguments& arguments) {
    fmt::print("{}", json_schema(load_catalogue(overlay(pipeline_request(arguments))).plugins()));
    return Success;
}

const Registration registration({
    .name = "schema",
    .summary = "Print the JSON Schema of pipeline and board files, for editors.",
    .examples = {"carina schema > pipeline.schema.json", "carina schema --pipeline mine.yaml"},
    .flags = with_pipeline_flags({}),
    .run = schema,
});

} // namespace
} // namespace carina::cli
