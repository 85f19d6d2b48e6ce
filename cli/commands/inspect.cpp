#include "cli/command.hpp"
#include "pipeline/compiled_file.hpp"
#include "reporting/dump.hpp"

#include <fmt/core.h>

namespace carina::cli {
namespace {

ExitCode inspect(const Arguments& arguments) {
    const CompiledFile file = open_compiled(arguments.text("COMPILED"));
    fmt::print("Compiled for {}", file.chip.name);
    if (file.annotations) {
        fmt::print(" on {}, {}", file.annotations->board, file.annotations->mode);
    }
    fmt::print("\n");
    if (file.model) {
        fmt::print("Operators: {} on the NPU, {} on the CPU. Arena: {} bytes\n", file.calls.size(),
                   cpu_operator_count(file), planned_arena_bytes(*file.model));
        fmt::print("{}", arguments.has("--model") ? print(*file.model) : "");
    }
    for (size_t i = 0; i < file.calls.size(); ++i) {
        const Call& call = file.calls[i];
        fmt::print("\nCall {}: {} bytes of payload, {} of constants\n", i, call.payload.size(),
                   call.constants.size());
        fmt::print("{}", file.decoder->disassemble(call, arguments.has("--commands")));
    }
    return Success;
}

const Registration registration({
    .name = "inspect",
    .summary = "Disassemble the NPU's work in any compiler's file.",
    .examples = {"carina inspect model_carina.tflite", "carina inspect payload.bin --commands"},
    .flags = {{"COMPILED", "FILE", "A compiled .tflite or .npz, or a bare payload.",
               Count::Required},
              {"--commands", "", "One line for each command, not one entry for each operation."},
              {"--model", "", "Also list the model's operators and tensors."}},
    .run = inspect,
});

} // namespace
} // namespace carina::cli
