// `carina boards import`. What the flags leave open comes from the file if it offers one choice.
#include "compat/board_file.hpp"
#include "config/quantities.hpp"
#include "host/files.hpp"
#include "host/log.hpp"
#include "host/names.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

namespace carina::compat {
namespace {

std::string chosen_section(const cli::Arguments& arguments, const std::string& flag,
                           const std::vector<std::string>& names) {
    if (arguments.has(flag) || names.size() == 1) {
        return arguments.has(flag) ? arguments.text(flag) : names[0];
    }
    throw Error(fmt::format("{}: choose a section with {}; it has: {}", arguments.text("FILE"),
                            flag, names.empty() ? "none" : listed(names)));
}

AcceleratorName chosen_accelerator(const cli::Arguments& arguments, const std::string& system) {
    if (arguments.has("--accelerator-config")) {
        return read_accelerator(arguments.text("--accelerator-config"));
    }
    const auto mentions = [&](const char* chip) {
        return lower_case(system).find(chip) != std::string::npos;
    };
    const std::string name = mentions("u85")   ? "ethos-u85-256"
                             : mentions("u65") ? "ethos-u65-256"
                                               : "ethos-u55-256";
    AcceleratorName accelerator = read_accelerator(name);
    log::warning(fmt::format("an .ini file does not say which NPU the board has, so {} is assumed; "
                             "give --accelerator-config if it is another",
                             name));
    return accelerator;
}

cli::ExitCode run(const cli::Arguments& arguments) {
    VelaChoice choice{{arguments.text("FILE")}};
    const std::vector<IniSection> sections = read_vela_sections(choice.files);
    choice.system_config =
        chosen_section(arguments, "--system-config", section_names(sections, system_config_prefix));
    choice.memory_mode =
        chosen_section(arguments, "--memory-mode", section_names(sections, memory_mode_prefix));
    choice.files.emplace_back(built_in_config_name);
    const AcceleratorName accelerator = chosen_accelerator(arguments, choice.system_config);

    VelaConfig config = read_vela_config(choice, accelerator.family);
    for (const std::string& warning : config.warnings) {
        log::warning(warning);
    }
    if (arguments.has("--sram-size")) {
        config.arena_cache_bytes =
            read_bytes(flag_value(arguments.text("--sram-size"), "--sram-size"));
    }
    const std::string board = board_file(config, accelerator);
    if (arguments.has("--output")) {
        write_files({{arguments.text("--output"), bytes_of(board)}});
    } else {
        fmt::print("{}", board);
    }
    return cli::Success;
}

const cli::Registration registration({
    .name = "boards import",
    .summary = "Turn a vendor's Vela .ini file into a board file.",
    .examples = {"carina boards import vendor.ini --accelerator-config ethos-u55-64 -o mine.yaml",
                 "carina compile model.tflite --board mine.yaml"},
    .flags = {{"FILE", "FILE", "The .ini file.", cli::Count::Required},
              {"--system-config", "NAME", "Its System_Config section, if it has several."},
              {"--memory-mode", "NAME", "Its Memory_Mode section, if it has several."},
              {"--accelerator-config", "NAME", "The board's NPU, such as ethos-u55-128."},
              {"--sram-size", "SIZE", "The board's SRAM (default: the file's arena_cache_size)."},
              {"-o,--output", "FILE", "Write the board here instead of printing it."}},
    .run = run,
});

} // namespace
} // namespace carina::compat
