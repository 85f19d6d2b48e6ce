// The driver, not the command stream, routes each region to a port. A selector of 0 or 1 is port
// 0, and 2 or 3 is port 1; the two of a port have separate limits on outstanding bursts.
#include "c_text.hpp"
#include "ethos_u/command_format.hpp"
#include "firmware.hpp"
#include "reporting/layers.hpp"

#include <fmt/core.h>

#include <map>

namespace carina::firmware {
namespace {

struct Route {
    std::string contents;
    Memory memory = Memory::Constants;
    std::array<int, 2> selector_by_port{1, 3};
};

/// By the names of the driver's macros.
std::map<std::string, Route> routes_of(const Sources& sources) {
    std::map<std::string, Route> routes{
        {"NPU_QCONFIG",
         {"the command stream", sources.models[0].memory().command_memory(), {1, 2}}},
        {"NPU_REGIONCFG_0", {"the constants", Memory::Constants}},
        {"NPU_REGIONCFG_1", {"the arena", Memory::Arena, {0, 3}}},
        {"NPU_REGIONCFG_2", {"the fast memory, if any", Memory::Cache}}};
    for (const Model& model : sources.models) {
        for (const auto& [number, region, size_bytes] : reporting::regions_of(model.compilation)) {
            const bool is_constant = region->use == RegionUse::Resident;
            routes[fmt::format("NPU_REGIONCFG_{}", ethos_u::region::of_host(number))] = {
                string_literal(region->name),
                model.memory().memory_of(number),
                {is_constant ? 1 : 0, 3}};
        }
    }
    return routes;
}

} // namespace

OutputFile driver_file(const Sources& sources) {
    const Target& target = sources.models.front().compilation.target;
    std::string text = sources.banner();
    text += fmt::format("// Build Arm's Ethos-U core driver with these definitions, for example "
                        "through\n// -include {}_driver.h. Port 0 is taken to be the SRAM's.\n"
                        "#pragma once\n\n",
                        sources.name);
    std::string checks;
    std::string definitions;
    for (const auto& [macro, route] : routes_of(sources)) {
        const size_t listed = target.memory.port_index(route.memory);
        const size_t port =
            route.memory == Memory::Constants || target.chip.second_port_writes ? listed : 0;
        definitions += fmt::format("#define {:<15} {} // {}: port {} ({})\n", macro,
                                   route.selector_by_port[port], route.contents, port,
                                   target.memory.ports[listed].kind);
        checks +=
            fmt::format("#if defined({0}) && {0} / 2 != {1}\n#error \"{2} needs {0} on port {1}, "
                        "and something else has put it on the other\"\n#endif\n#undef {0}\n",
                        macro, port, sources.name);
    }
    return sources.file("_driver.h", text + checks + "\n" + definitions);
}

} // namespace carina::firmware
