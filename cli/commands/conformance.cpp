#include "cli/python.hpp"

namespace carina::cli {
namespace {

ExitCode conformance(const Arguments& arguments) {
    hand_over_to_python("conformance", arguments.list(""));
}

const Registration registration({
    .name = "conformance",
    .summary = "Run a pipeline's plugins over generated models, and say what they got wrong.",
    .unparsed = true,
    .run = conformance,
});

} // namespace
} // namespace carina::cli
