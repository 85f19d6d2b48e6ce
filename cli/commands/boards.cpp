#include "cli/command.hpp"
#include "pipeline/pipeline.hpp"
#include "reporting/text.hpp"

#include <fmt/core.h>

namespace carina::cli {
namespace {

ExitCode boards(const Arguments& /*arguments*/) {
    constexpr std::string_view row = "{:<16}{:<15}{:>8}  {:<16}{:>9}  {}\n";
    fmt::print(row, "Board", "NPU", "Clock", "Memory mode", "SRAM", "Description");
    for (const std::string& name : shipped_names("board")) {
        const Pipeline pipeline = load_pipeline({.board = name});
        fmt::print(row, name, pipeline.target().chip.name,
                   fmt::format("{:g} MHz", pipeline.memory.clock_hz / 1e6),
                   name_of(pipeline.memory.mode),
                   reporting::bytes_text(pipeline.sram_size_bytes.value_or(0)),
                   description_of("board", name));
    }
    return Success;
}

const Registration registration({
    .name = "boards",
    .summary = "List the boards that --board knows by name.",
    .examples = {"carina boards"},
    .run = boards,
});

} // namespace
} // namespace carina::cli
