#include "cli/options_page.hpp"
#include "cli/pipeline_flags.hpp"
#include "pipeline/pipeline.hpp"

#include <fmt/core.h>

namespace carina::cli {
namespace {

ExitCode plugins(const Arguments& arguments) {
    const auto all = load_catalogue(overlay(pipeline_request(arguments))).plugins();
    fmt::print("{}", arguments.has("--markdown") ? options_page(all) : plugin_listing(all));
    return Success;
}

const Registration registration({
    .name = "plugins",
    .summary = "List the plugins, their components and each one's options.",
    .examples = {"carina plugins", "carina plugins --pipeline mine.yaml"},
    .flags = with_pipeline_flags({{"--markdown", "", "Print the reference of every key."}}),
    .run = plugins,
});

} // namespace
} // namespace carina::cli
