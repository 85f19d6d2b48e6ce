#include "compat/board_file.hpp"

#include "config/sections.hpp"

#include <fmt/core.h>

namespace carina::compat {

std::string board_file(const VelaConfig& config, const AcceleratorName& accelerator) {
    const MemorySystem& memory = config.memory;
    std::string text = fmt::format(
        "version: {}\ndescription: {}\narchitecture: {{use: {}, macs: {}}}\nclock: {} MHz\n"
        "memory:\n  mode: {}\n",
        pipeline_version, yaml_scalar(config.system_config + " with " + config.memory_mode),
        accelerator.family, accelerator.macs, memory.clock_hz / 1e6, name_of(memory.mode));
    if (config.arena_cache_bytes) {
        text += fmt::format("  sram_size: {}\n", *config.arena_cache_bytes);
    }
    for (size_t index = 0; index < memory.ports.size(); ++index) {
        const Port& port = memory.ports[index];
        text += fmt::format("  axi{}:\n    kind: {}\n    clock_scale: {}\n    burst_bytes: {}\n"
                            "    read_latency: {}\n    write_latency: {}\n    max_reads: {}\n"
                            "    max_writes: {}\n",
                            index, port.kind, port.clock_scale, port.burst_bytes, port.read_latency,
                            port.write_latency, port.max_reads, port.max_writes);
        text += port.count > 1 && accelerator.family == "ethos-u85"
                    ? fmt::format("    count: {}\n", port.count)
                    : "";
        if (port.pause_period > 0) {
            text += fmt::format("    pause_cycles: {}\n    pause_period: {}\n", port.pause_cycles,
                                port.pause_period);
        }
    }
    return config.runtime.empty() ? text : text + fmt::format("runtime: {}\n", config.runtime);
}

} // namespace carina::compat
