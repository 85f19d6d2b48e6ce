// A System_Config section says which memory is on each port and how fast it is. A Memory_Mode
// section says which port holds the constants, the arena and the cache. Carina's port 0 is by
// definition the cache's, and its memory mode follows from which of the other two share that port.
#include "compat/vela_config.hpp"

#include "compat/reference_systems.hpp"
#include "config/quantities.hpp"
#include "config/typical_ports.hpp"
#include "host/names.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <span>

namespace carina::compat {
namespace {

constexpr std::string_view area_names[] = {memory_areas[0].name, memory_areas[1].name,
                                           memory_areas[2].name, memory_areas[3].name};
constexpr std::string_view port_names[] = {"Axi0", "Axi1"};
constexpr std::string_view memory_keys[] = {"clock_scale",  "ports_used",    "burst_length",
                                            "read_latency", "write_latency", "max_reads",
                                            "max_writes",   "pause",         "period"};
constexpr std::string_view other_keys[] = {"inherit",        "core_clock",      "axi0_port",
                                           "axi1_port",      "const_mem_area",  "arena_mem_area",
                                           "cache_mem_area", "arena_cache_size"};
constexpr int max_inheritance = 64;

const IniSection* find_section(const std::vector<IniSection>& sections, std::string_view name) {
    auto found = std::ranges::find(sections, name, &IniSection::name);
    if (found == sections.end()) {
        found = std::ranges::find(sections, lower_case(name), [](const IniSection& section) {
            return lower_case(section.name);
        });
    }
    return found == sections.end() ? nullptr : &*found;
}

/// The section, with every key that it inherits.
IniSection resolve(const std::vector<IniSection>& sections, std::string_view prefix,
                   std::string_view name, const std::string& files) {
    const IniSection* section = find_section(sections, fmt::format("{}{}", prefix, name));
    if (section == nullptr) {
        throw Error(fmt::format("{} has no section [{}{}]{}", files, prefix, name,
                                suggest(name, section_names(sections, prefix))));
    }
    IniSection resolved = *section;
    for (int depth = 0; section->values.contains("inherit"); ++depth) {
        const IniValue& parent = section->values.at("inherit");
        section = find_section(sections, parent.text);
        if (section == nullptr) {
            throw Error(fmt::format("{}: there is no section [{}] to inherit from; give its full "
                                    "name, starting with {}",
                                    parent.place, parent.text, prefix));
        }
        if (depth == max_inheritance) {
            throw Error(fmt::format("{}: [{}] inherits in a loop, or through more than {} sections",
                                    resolved.place, resolved.name, max_inheritance));
        }
        resolved.values.insert(section->values.begin(), section->values.end());
    }
    return resolved;
}

std::optional<double> number(const IniSection& section, std::string_view key, double least,
                             double most) {
    const auto found = section.values.find(lower_case(key));
    if (found == section.values.end()) {
        return std::nullopt;
    }
    const IniValue& value = found->second;
    const char* end = value.text.data() + value.text.size();
    double result = 0;
    const auto [stop, error] = std::from_chars(value.text.data(), end, result);
    if (error != std::errc() || stop != end || !(result >= least && result <= most)) {
        throw Error(fmt::format("{}: {} is '{}'; expected a plain number from {:g} to {:g}",
                                value.place, value.key, value.text, least, most));
    }
    return result;
}

size_t one_of(const IniSection& section, const std::string& key,
              std::span<const std::string_view> choices) {
    const auto found = section.values.find(key);
    if (found == section.values.end()) {
        throw Error(fmt::format("{}: [{}] has no {}; give one of: {}", section.place, section.name,
                                key, listed({choices.begin(), choices.end()})));
    }
    const IniValue& value = found->second;
    const auto choice = std::ranges::find(choices, lower_case(value.text), lower_case);
    if (choice == choices.end()) {
        throw Error(fmt::format("{}: {} is '{}'; expected one of: {}", value.place, value.key,
                                value.text, listed({choices.begin(), choices.end()})));
    }
    return choice - choices.begin();
}

Port read_port(const IniSection& system, size_t axi) {
    const size_t memory = one_of(system, fmt::format("axi{}_port", axi), area_names);
    const auto figure = [&](std::string_view key, double least, double most, double absent) {
        return number(system, fmt::format("{}_{}", area_names[memory], key), least, most)
            .value_or(absent);
    };
    const auto count = [&](std::string_view key, int absent) {
        return static_cast<int>(std::lround(figure(key, 0, 65536, absent)));
    };
    return {.kind = std::string(memory_areas[memory].kind),
            .clock_scale = figure("clock_scale", 1e-6, 16, 1) * figure("ports_used", 1, 4, 1),
            .burst_bytes = count("burst_length", 0),
            .read_latency = count("read_latency", 0),
            .write_latency = count("write_latency", 0),
            .max_reads = count("max_reads", 0),
            .max_writes = count("max_writes", 0),
            .count = static_cast<int>(figure("ports_used", 1, 4, 1)),
            .pause_cycles = count("pause", 0),
            .pause_period = count("period", 0)};
}

double read_clock(const IniSection& system, bool needed) {
    const auto hertz = number(system, "core_clock", 1e4, 1e11);
    if (!hertz && needed) {
        throw Error(fmt::format("{}: [{}] has no core_clock; give it in Hz, as in core_clock=500e6",
                                system.place, system.name));
    }
    return hertz.value_or(0);
}

MemorySystem read_memory(const IniSection& system, const IniSection& mode,
                         std::vector<std::string>& warnings) {
    const size_t constants = one_of(mode, "const_mem_area", port_names);
    const size_t arena = one_of(mode, "arena_mem_area", port_names);
    const size_t cache = one_of(mode, "cache_mem_area", port_names);
    MemorySystem memory{.ports = {read_port(system, cache)},
                        .mode = arena != cache       ? MemoryMode::DedicatedSram
                                : constants == cache ? MemoryMode::SramOnly
                                                     : MemoryMode::SharedSram};
    // A port that holds nothing need not be described.
    if (const std::string key = fmt::format("axi{}_port", 1 - cache);
        memory.mode != MemoryMode::SramOnly || system.values.contains(key)) {
        memory.ports[1] = read_port(system, 1 - cache);
        const std::string speed = system.values.at(key).text + "_clock_scale";
        const std::string guess = system.values.contains(lower_case(speed))
                                      ? ""
                                      : assume_typical_figures(memory, 1, true);
        if (!guess.empty()) {
            warnings.push_back(
                fmt::format("{}: [{}] has no {}, so {}", system.place, system.name, speed, guess));
        }
    }
    const auto refuse = [&](const std::string& key, std::string_view rule) {
        const IniValue& value = mode.values.at(key);
        throw Error(fmt::format("{}: {} is {}, which does not suit [{}]: {}", value.place,
                                value.key, value.text, system.name, rule));
    };
    if (memory.ports[0].kind != "sram") {
        refuse("cache_mem_area", "the cache must be on a port that has Sram");
    }
    if (memory.port(Memory::Arena).kind.ends_with("flash")) {
        refuse("arena_mem_area", "the arena must be on a port that has Sram or Dram");
    }
    if (arena != cache && constants == cache) {
        refuse("const_mem_area", "the constants may share the cache's port only if the arena does");
    }
    return memory;
}

bool is_known_key(const std::string& key) {
    const size_t split = key.find('_');
    return std::ranges::count(other_keys, key) > 0 ||
           (std::ranges::count(area_names, key.substr(0, split), lower_case) > 0 &&
            std::ranges::count(memory_keys, key.substr(split + 1)) > 0);
}

std::string name_or_default(const VelaChoice& choice, const std::string& name,
                            std::string_view default_name) {
    if (!name.empty() && name != "internal-default") {
        return name;
    }
    if (!choice.files.empty()) {
        throw Error("--config needs both --system-config and --memory-mode; "
                    "'carina vela --list-configs FILE' shows a file's sections");
    }
    return std::string(default_name);
}

std::string runtime_by_name(const std::string& section, const std::vector<std::string>& files) {
    constexpr std::pair<std::string_view, std::string_view> boards[] = {
        {"imx93", "litert-delegate"}, {"himax", "tflite-micro-2209"}};
    std::string names = section;
    for (const std::string& file : files) {
        names += " " + std::filesystem::path(file).stem().string();
    }
    for (const auto& [board, runtime] : boards) {
        if (lower_case(names).find(board) != std::string::npos) {
            return std::string(runtime);
        }
    }
    return {};
}

} // namespace

std::vector<IniSection> read_vela_sections(const std::vector<std::string>& files) {
    std::vector<IniSection> sections;
    std::map<std::string, size_t> index_by_name;
    const auto add = [&](const std::vector<IniSection>& more, bool merge) {
        for (const IniSection& section : more) {
            const auto [known, added] = index_by_name.emplace(section.name, sections.size());
            if (added) {
                sections.push_back(section);
            } else if (merge) {
                for (const auto& [key, value] : section.values) {
                    sections[known->second].values[key] = value;
                }
            }
        }
    };
    for (const std::string& file : files) {
        if (file != built_in_config_name || std::filesystem::exists(file)) {
            add(read_ini(file), true);
        }
    }
    if (files.empty() || std::ranges::count(files, built_in_config_name) > 0) {
        add(reference_sections(), false);
    }
    return sections;
}

std::vector<std::string> section_names(const std::vector<IniSection>& sections,
                                       std::string_view prefix) {
    std::vector<std::string> names;
    for (const IniSection& section : sections) {
        if (lower_case(section.name).starts_with(lower_case(prefix))) {
            names.push_back(section.name.substr(prefix.size()));
        }
    }
    return names;
}

VelaConfig read_vela_config(const VelaChoice& choice, std::string_view family) {
    const bool u55 = family == "ethos-u55";
    const auto sections = read_vela_sections(choice.files);
    VelaConfig config{
        name_or_default(choice, choice.system_config,
                        u55                     ? "Ethos_U55_High_End_Embedded"
                        : family == "ethos-u65" ? "Ethos_U65_Client_Server"
                                                : "Ethos_U85_SYS_DRAM_Mid"),
        name_or_default(choice, choice.memory_mode, u55 ? "Shared_Sram" : "Dedicated_Sram_384KB")};
    const std::string files =
        choice.files.empty() ? std::string(built_in_config_name) : listed(choice.files);
    const IniSection system = resolve(sections, system_config_prefix, config.system_config, files);
    const IniSection mode = resolve(sections, memory_mode_prefix, config.memory_mode, files);

    config.runtime = runtime_by_name(config.system_config, choice.files);
    config.memory = read_memory(system, mode, config.warnings);
    config.memory.clock_hz = read_clock(system, choice.needs_clock);
    if (const auto size = mode.values.find("arena_cache_size"); size != mode.values.end()) {
        Node node = flag_value(size->second.text, size->second.place);
        node.key = size->second.key;
        config.arena_cache_bytes = read_bytes(node);
    }
    for (const IniSection* section : {&system, &mode}) {
        for (const auto& [key, value] : section->values) {
            if (!is_known_key(key)) {
                config.warnings.push_back(
                    fmt::format("{}: the unknown key {} is ignored", value.place, value.key));
            }
        }
    }
    return config;
}

} // namespace carina::compat
