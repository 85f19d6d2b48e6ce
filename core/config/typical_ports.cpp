#include "config/typical_ports.hpp"

#include <fmt/core.h>

namespace carina {

std::string assume_typical_figures(MemorySystem& memory, size_t index, bool has_kind) {
    Port& port = memory.ports[index];
    if (index > 0 && memory.mode == MemoryMode::SramOnly) {
        return {};
    }
    if (index > 0 && !has_kind) {
        port.kind = memory.mode == MemoryMode::DedicatedSram ? "dram" : "off-chip-flash";
    }
    if (port.kind == "sram") {
        return {};
    }
    const Port typical =
        port.kind == "dram" ? Port{"", 0.234375, 128, 500, 250} : Port{"", 0.125, 128, 64, 0};
    port.clock_scale = typical.clock_scale;
    for (const auto figure : {&Port::burst_bytes, &Port::read_latency, &Port::write_latency}) {
        port.*figure = port.*figure == 0 ? typical.*figure : port.*figure;
    }
    return fmt::format("that memory is timed as a typical {} (clock scale {}, read latency {}); "
                       "give its real figures, or the times and the schedule are guesses",
                       port.kind, port.clock_scale, port.read_latency);
}

} // namespace carina
