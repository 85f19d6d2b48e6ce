#include "cli/python.hpp"

namespace carina::cli {
namespace {

ExitCode verify(const Arguments& arguments) {
    hand_over_to_python("verify", arguments.list(""));
}

const Registration registration({
    .name = "verify",
    .summary = "Simulate a compiled model and compare it with the reference kernels.",
    .unparsed = true,
    .run = verify,
});

} // namespace
} // namespace carina::cli
