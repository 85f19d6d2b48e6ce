// `carina estimate` on a memory system from Vela's configuration.
#include "cli/commands/estimate.hpp"
#include "compat/vela_config.hpp"

namespace carina::compat {
namespace {

void apply(const cli::Arguments& arguments, study::Subject& subject) {
    const VelaChoice choice{.files = arguments.list("--config"),
                            .system_config = arguments.text("--system-config"),
                            .memory_mode = arguments.text("--memory-mode"),
                            .needs_clock = false};
    const VelaConfig config = read_vela_config(choice, subject.file.chip.family);
    subject.pipeline.memory = config.memory;
    subject.pipeline.board = config.system_config;
    subject.warnings = config.warnings;
}

const cli::ForeignBoard registration(
    {{"--config", "FILE", "Instead of a board: Vela's .ini file.", cli::Count::Repeated},
     {"--system-config", "NAME", "The System_Config section to use."},
     {"--memory-mode", "NAME", "The Memory_Mode section to use."}},
    {"carina estimate model_vela.tflite --config vela.ini --system-config My_Board "
     "--memory-mode Shared_Sram"},
    apply);

} // namespace
} // namespace carina::compat
