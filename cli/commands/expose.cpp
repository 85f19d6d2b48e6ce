#include "cli/python.hpp"

namespace carina::cli {
namespace {

ExitCode expose(const Arguments& arguments) {
    hand_over_to_python("expose", arguments.list(""));
}

const Registration registration({
    .name = "expose",
    .summary = "Write a copy of a model whose inner tensors are outputs too.",
    .unparsed = true,
    .run = expose,
});

} // namespace
} // namespace carina::cli
