// The driver, not the command stream, routes each region to a port. A selector of 0 or 1 is port
// 0, and 2 or 3 is port 1; the two of a port have separate limits on outstanding bursts.
#include "firmware.hpp"

#include <fmt/core.h>

namespace carina::firmware {
namespace {

struct Route {
    std::string_view macro, contents;
    Memory memory;
    std::array<int, 2> selector_by_port;
};

constexpr Route routes[] = {
    {"NPU_QCONFIG", "the command stream", Memory::Constants, {1, 2}},
    {"NPU_REGIONCFG_0", "the constants", Memory::Constants, {1, 3}},
    {"NPU_REGIONCFG_1", "the arena", Memory::Arena, {0, 3}},
    {"NPU_REGIONCFG_2", "the fast memory, if any", Memory::Cache, {1, 3}},
};

} // namespace

OutputFile driver_file(const Sources& sources) {
    const MemorySystem& memory = sources.compilation.target.memory;
    std::string text = sources.banner();
    text += fmt::format("// Build Arm's Ethos-U core driver with these definitions, for example "
                        "through\n// -include {}_driver.h. Port 0 is taken to be the SRAM's.\n"
                        "#pragma once\n\n",
                        sources.name);
    for (const Route& route : routes) {
        const size_t listed = memory.port_index(route.memory);
        const bool reaches =
            route.memory == Memory::Constants || sources.compilation.target.chip.second_port_writes;
        const size_t port = reaches ? listed : 0;
        text += fmt::format("#define {:<15} {} // {}: port {} ({})\n", route.macro,
                            route.selector_by_port[port], route.contents, port,
                            memory.ports[listed].kind);
    }
    return sources.file("_driver.h", text);
}

} // namespace carina::firmware
