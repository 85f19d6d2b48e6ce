#include "pipeline/board.hpp"

#include "config/quantities.hpp"
#include "config/sections.hpp"
#include "config/typical_ports.hpp"
#include "host/names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace carina {
namespace {

bool gives_speed(const Node* port) {
    return port != nullptr &&
           (port->find("clock_scale") != nullptr || port->find("bandwidth") != nullptr);
}

/// `port` with the figures that `map` gives.
Port read_port(const Node& map, const Section& section, Port port, const Pipeline& pipeline) {
    const Options options = read_options(map, section);
    const double hertz = pipeline.memory.clock_hz;
    if (map.find("kind") != nullptr) {
        port.kind = options.text("kind");
    }
    if (map.find("clock_scale") != nullptr) {
        port.clock_scale = options.number("clock_scale");
    }
    if (const Node* bandwidth = map.find("bandwidth")) {
        if (map.find("clock_scale") != nullptr) {
            bandwidth->where.fail("give either bandwidth or clock_scale, not both");
        }
        port.clock_scale =
            read_bytes_per_second(*bandwidth) / hertz / pipeline.target().chip.beat_bytes;
    }
    for (const auto& [key, field] : {std::pair("burst_bytes", &Port::burst_bytes),
                                     {"max_reads", &Port::max_reads},
                                     {"max_writes", &Port::max_writes},
                                     {"count", &Port::count}}) {
        port.*field =
            map.find(key) != nullptr ? static_cast<int>(options.integer(key)) : port.*field;
    }
    for (const auto& [key, field, most] : {std::tuple("read_latency", &Port::read_latency, 65536),
                                           {"write_latency", &Port::write_latency, 65536},
                                           {"pause_cycles", &Port::pause_cycles, 1'000'000},
                                           {"pause_period", &Port::pause_period, 1'000'000}}) {
        const Node* node = map.find(key);
        port.*field = node != nullptr ? read_cycles(*node, hertz, most) : port.*field;
    }
    return port;
}

void read_ports(const Node& map, Pipeline& pipeline) {
    for (size_t index = 0; index < pipeline.memory.ports.size(); ++index) {
        const std::string key = fmt::format("axi{}", index);
        const Node* port = map.find(key);
        if (port != nullptr) {
            pipeline.memory.ports[index] = read_port(*port, port_section(), {}, pipeline);
            pipeline.own_figures |= !is_shipped(*port);
        }
        const bool has_kind = port != nullptr && port->find("kind") != nullptr;
        const std::string guess =
            gives_speed(port) ? "" : assume_typical_figures(pipeline.memory, index, has_kind);
        if (!guess.empty()) {
            pipeline.notes.push_back(
                fmt::format("the board gives no memory.{}.clock_scale, so {}", key, guess));
        }
    }
}

void read_residency(const Node& map, const Options& options, Pipeline& pipeline) {
    const Node* size = unless_none(map.find("resident"));
    if (size == nullptr) {
        return;
    }
    const bool is_auto = lower_case(size->scalar) == "auto";
    if (is_auto && !pipeline.sram_size_bytes) {
        size->where.fail("'auto' needs the board's memory.sram_size; give that, or a size here");
    }
    const Residency residency{is_auto ? std::nullopt : read_size(size)};
    if (pipeline.memory.mode == MemoryMode::SramOnly) {
        pipeline.notes.emplace_back(
            "memory.resident has no effect: in sram-only mode all the constants lie in SRAM");
        return;
    }
    pipeline.resident = residency;
    if (const std::string& commands = options.text("resident_commands"); commands != "auto") {
        pipeline.resident->commands = commands == "always";
    }
}

void read_regions(const Node& map, const Options& options, Pipeline& pipeline) {
    const auto add = [&](const Node& cause, MemoryRegion region) {
        if (!pipeline.runtime.shares_arena) {
            cause.where.fail(fmt::format(
                "the runtime {} gives the NPU no further base addresses, which '{}' needs. For "
                "firmware without Linux, add --set runtime=tflite-micro or runtime=driver",
                pipeline.runtime.name, cause.key));
        }
        try {
            add_region(pipeline.memory, std::move(region));
        } catch (const Error& error) {
            cause.key_where.fail(error.what());
        }
    };
    if (options.flag("separate_io")) {
        add(map.at("separate_io"), {RegionUse::Inputs});
        add(map.at("separate_io"), {RegionUse::Outputs});
        pipeline.keep_inputs |= map.find("keep_inputs") == nullptr;
    }
    if (options.flag("separate_state")) {
        add(map.at("separate_state"), {RegionUse::State});
    }
    if (pipeline.resident) {
        add(map.at("resident"), {RegionUse::Resident});
    }
    const Node* banks = unless_none(map.find("banks"));
    for (const Node& bank : banks != nullptr ? banks->entries() : std::vector<Node>()) {
        const Port port = read_port(bank, bank_section(), pipeline.memory.ports[0], pipeline);
        add(bank, {RegionUse::Bank, bank.key, read_bytes(bank.at("size")), port});
    }
}

} // namespace

int add_region(MemorySystem& memory, MemoryRegion region) {
    auto& regions = memory.regions;
    int free = static_cast<int>(regions.size()) - 1;
    while (free > 0 && regions[free].use != RegionUse::None) {
        --free;
    }
    if (free == 0) {
        throw Error(fmt::format(
            "the NPU has only {} further base addresses: one for each bank, one for resident "
            "constants, one for separate state and two for separate inputs and outputs",
            regions.size() - 1));
    }
    region.name = region.name.empty() ? std::string(name_of(region.use)) : region.name;
    const int number = region.use <= RegionUse::State ? static_cast<int>(region.use) : free;
    std::swap(regions[free], regions[number]);
    regions[number] = std::move(region);
    return number;
}

void read_memory(const Node& document, Pipeline& pipeline) {
    const Node& map = document.at("memory");
    const Options options = read_options(map, memory_section());
    pipeline.memory.mode =
        static_cast<MemoryMode>(map.at("mode").choice(names_of<MemoryMode>(memory_mode_count)));
    pipeline.own_figures = !is_shipped(document.at("clock"));
    read_ports(map, pipeline);
    pipeline.sram_size_bytes = read_size(map.find("sram_size"));
    pipeline.sram_budget_bytes = read_size(map.find("sram_budget"));
    pipeline.keep_inputs = options.flag("keep_inputs");
    pipeline.always_plan = options.flag("always_plan");
    pipeline.cpu_alignment_bytes = static_cast<int>(options.integer("cpu_alignment"));
    read_residency(map, options, pipeline);
    read_regions(map, options, pipeline);
}

} // namespace carina
