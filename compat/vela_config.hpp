// Vela's configuration files, read as a memory system.
#pragma once

#include "compat/ini_file.hpp"

#include <carina/target.hpp>

#include <optional>

namespace carina::compat {

struct MemoryArea {
    std::string_view name;  ///< In a configuration.
    std::string_view title; ///< In Vela's summaries.
    std::string_view kind;  ///< As `Port::kind`.
};
inline constexpr std::array<MemoryArea, 4> memory_areas{{
    {"Sram", "SRAM", "sram"},
    {"Dram", "DRAM", "dram"},
    {"OnChipFlash", "On-chip Flash", "on-chip-flash"},
    {"OffChipFlash", "Off-chip Flash", "off-chip-flash"},
}};

/// What `--config`, `--system-config` and `--memory-mode` say.
struct VelaChoice {
    std::vector<std::string> files; ///< None stands for the built-in "Arm/vela.ini".
    std::string system_config, memory_mode;
    bool needs_clock = true; ///< If not, a section without `core_clock` gives a clock of 0.
};

struct VelaConfig {
    std::string system_config, memory_mode; ///< The sections' names, without their prefixes.
    MemorySystem memory;
    std::optional<int64_t> arena_cache_bytes;
    std::vector<std::string> warnings; ///< Keys that mean nothing, which may be misspelt.
    /// A file does not state it. It is that of the board which the section or a file is named
    /// after, and else empty.
    std::string runtime;
};

inline constexpr std::string_view built_in_config_name = "Arm/vela.ini";
inline constexpr std::string_view system_config_prefix = "System_Config.";
inline constexpr std::string_view memory_mode_prefix = "Memory_Mode.";

/// The sections of all files. A later file adds to an earlier; any file replaces a built-in
/// section.
std::vector<IniSection> read_vela_sections(const std::vector<std::string>& files);

/// The names, without `prefix`, of the sections that have it.
std::vector<std::string> section_names(const std::vector<IniSection>& sections,
                                       std::string_view prefix);

/// Without files, a name left empty is Vela's default for `family` (such as "ethos-u55").
/// Throws `Error`, naming file and line.
VelaConfig read_vela_config(const VelaChoice& choice, std::string_view family);

} // namespace carina::compat
