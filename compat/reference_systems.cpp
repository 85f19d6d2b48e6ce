#include "compat/reference_systems.hpp"

#include "compat/vela_config.hpp"

#include <fmt/core.h>

namespace carina::compat {
namespace {

struct ReferenceSystem {
    std::string_view name;
    int megahertz;
    int sram_outstanding;    ///< Reads, and as many writes.
    std::string_view memory; ///< On port 1, with bursts of 128 bytes.
    double clock_scale;
    int read_latency, write_latency, max_reads, max_writes;
    int sram_latency = 32, sram_burst_bytes = 32;
    int sram_ports = 1, ports = 1;
};

constexpr ReferenceSystem systems[] = {
    {"Ethos_U55_Deep_Embedded", 200, 8, "OffChipFlash", 0.0625, 64, 0, 2, 0},
    {"Ethos_U55_High_End_Embedded", 500, 4, "OffChipFlash", 0.125, 64, 0, 2, 0},
    {"Ethos_U65_Embedded", 500, 8, "OffChipFlash", 0.0625, 64, 0, 2, 0},
    {"Ethos_U65_Mid_End", 500, 8, "Dram", 0.46875, 500, 250, 12, 6},
    {"Ethos_U65_High_End", 1000, 16, "Dram", 0.234375, 500, 250, 24, 12},
    {"Ethos_U65_Client_Server", 1000, 16, "Dram", 0.75, 500, 250, 24, 12},
    {"Ethos_U85_SYS_Flash_Low", 200, 8, "OffChipFlash", 0.0625, 32, 0, 2, 0, 8, 64, 2},
    {"Ethos_U85_SYS_Flash_High", 500, 8, "OffChipFlash", 0.0625, 64, 0, 2, 0, 32, 64, 2},
    {"Ethos_U85_SYS_DRAM_Low", 500, 8, "Dram", 0.46875, 500, 250, 24, 12, 16, 64, 2},
    {"Ethos_U85_SYS_DRAM_Mid", 1000, 8, "Dram", 0.75, 500, 250, 64, 32, 32, 64, 2},
    {"Ethos_U85_SYS_DRAM_High", 1000, 8, "Dram", 0.75, 500, 250, 64, 32, 32, 64, 4, 2},
};

std::string describe(const ReferenceSystem& system) {
    return fmt::format("[System_Config.{0}]\n core_clock={1}e6\n axi0_port=Sram\n axi1_port={3}\n"
                       "Sram_clock_scale=1\n Sram_burst_length={10}\n Sram_read_latency={9}\n"
                       "Sram_write_latency={9}\n Sram_max_reads={2}\n Sram_max_writes={2}\n"
                       "{3}_clock_scale={4}\n {3}_burst_length=128\n {3}_read_latency={5}\n"
                       "{3}_write_latency={6}\n {3}_max_reads={7}\n {3}_max_writes={8}\n"
                       "Sram_ports_used={11}\n {3}_ports_used={12}\n",
                       system.name, system.megahertz, system.sram_outstanding, system.memory,
                       system.clock_scale, system.read_latency, system.write_latency,
                       system.max_reads, system.max_writes, system.sram_latency,
                       system.sram_burst_bytes, system.sram_ports, system.ports);
}

std::string describe_mode(std::string_view name, int constants_port, int arena_port) {
    return fmt::format(
        "[Memory_Mode.{}]\n const_mem_area=Axi{}\n arena_mem_area=Axi{}\n cache_mem_area=Axi0\n",
        name, constants_port, arena_port);
}

} // namespace

std::vector<IniSection> reference_sections() {
    std::string text;
    for (const ReferenceSystem& system : systems) {
        text += describe(system);
    }
    text += describe_mode("Sram_Only", 0, 0) + describe_mode("Shared_Sram", 1, 0) +
            describe_mode("Dedicated_Sram", 1, 1);
    for (const int kibibytes : {256, 384, 512}) {
        text += describe_mode(fmt::format("Dedicated_Sram_{}KB", kibibytes), 1, 1) +
                fmt::format("arena_cache_size={}\n", kibibytes * 1024);
    }
    return parse_ini(text, std::string(built_in_config_name));
}

} // namespace carina::compat
