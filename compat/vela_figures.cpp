#include "compat/vela_figures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace carina::compat {
namespace {

constexpr Memory external_memories[] = {Memory::Constants, Memory::Arena, Memory::Cache};

size_t area_of_kind(std::string_view kind) {
    return std::ranges::find(memory_areas, kind, &MemoryArea::kind) - memory_areas.begin();
}

/// Where Vela's name is not the operator's own in camel case.
constexpr std::pair<OperatorKind, std::string_view> renamed[] = {
    {OperatorKind::Custom, "Custom"},
    {OperatorKind::AveragePool, "AvgPool"},
    {OperatorKind::MaxPool, "MaxPool"},
    {OperatorKind::Concatenate, "Concat"},
    {OperatorKind::Logistic, "Sigmoid"},
    {OperatorKind::TransposedConvolution, "TransposeConv2D"},
    {OperatorKind::BatchMatMul, "BatchMatMul"}};

} // namespace

size_t VelaFigures::area_of(Memory memory) const {
    // Vela books the constants of an SRAM-only system as flash, to keep them apart from the arena.
    const bool apart = memory == Memory::Constants && config.memory.mode == MemoryMode::SramOnly;
    return area_of_kind(apart ? "on-chip-flash" : config.memory.port(memory).kind);
}

ByArea<double> VelaFigures::bytes_per_cycle() const {
    const int beat_bytes = compilation.target.chip.beat_bytes;
    ByArea<double> rates;
    rates.fill(beat_bytes);
    const Port& second = config.memory.ports[1];
    rates[area_of_kind(second.kind)] = second.clock_scale * beat_bytes;
    for (const Memory memory : external_memories) {
        rates[area_of(memory)] = config.memory.port(memory).clock_scale * beat_bytes;
    }
    return rates;
}

ByArea<int64_t> VelaFigures::used_bytes() const {
    ByArea<int64_t> bytes{};
    bytes[area_of(Memory::Constants)] += compilation.program.constant_bytes;
    bytes[area_of(Memory::Arena)] += compilation.program.arena_bytes;
    bytes[area_of(Memory::Cache)] += compilation.program.cache_bytes;
    return bytes;
}

ByArea<AreaTraffic> VelaFigures::traffic(const LayerEstimate& estimate) const {
    ByArea<AreaTraffic> areas{};
    for (const Memory memory : external_memories) {
        AreaTraffic& area = areas[area_of(memory)];
        const auto& read = estimate.traffic.read[index_of(memory)];
        const auto& written = estimate.traffic.written[index_of(memory)];
        area.feature_map_read += read[index_of(Purpose::FeatureMap)];
        area.feature_map_written += written[index_of(Purpose::FeatureMap)];
        area.weights_read += read[index_of(Purpose::Weights)];
        area.weights_written += written[index_of(Purpose::Weights)];
        for (size_t purpose = 0; purpose < purpose_count; ++purpose) {
            area.total += read[purpose] + written[purpose];
        }
    }
    return areas;
}

ByArea<int64_t> VelaFigures::access_cycles(const LayerEstimate& estimate) const {
    ByArea<int64_t> cycles{};
    std::ranges::transform(
        traffic(estimate), bytes_per_cycle(), cycles.begin(),
        [](const AreaTraffic& area, double rate) { return std::llround(area.total / rate); });
    return cycles;
}

int64_t VelaFigures::macs() const {
    return reporting::total_macs(layers);
}

int64_t VelaFigures::original_weight_bytes() const {
    const Graph& graph = compilation.graph;
    std::set<const uint8_t*> counted;
    int64_t bytes = 0;
    for (const reporting::Layer& layer : layers) {
        for (const TensorId id : graph.operators[layer.source].inputs) {
            if (layer.weight_bytes == 0 || id == no_tensor) {
                continue;
            }
            const Tensor& tensor = graph.tensors[id];
            const bool weights = tensor.constant() && size_of(tensor.type) <= 2;
            bytes += weights && counted.insert(tensor.data.data()).second ? tensor.size_bytes() : 0;
        }
    }
    return bytes;
}

double VelaFigures::seconds() const {
    return compilation.estimate.cycles / config.memory.clock_hz;
}

double VelaFigures::inferences_per_second() const {
    return seconds() > 0 ? 1 / seconds() : 0;
}

std::string VelaFigures::accelerator() const {
    const Chip& chip = compilation.target.chip;
    return fmt::format("Ethos_U{}_{}", chip.family.substr(chip.family.size() - 2),
                       chip.macs_per_cycle);
}

int64_t npu_cycles(const LayerEstimate& estimate) {
    double cycles = 0;
    for (const Cause cause :
         {Cause::Mac, Cause::OutputStage, Cause::WeightDecode, Cause::Dependency}) {
        cycles += estimate.cycles_by_cause[index_of(cause)];
    }
    return std::llround(cycles);
}

std::string vela_type(const Operator& source) {
    for (const auto& [kind, name] : renamed) {
        if (kind == source.kind) {
            return std::string(name);
        }
    }
    std::string name;
    bool within_word = false;
    for (const unsigned char letter : source.type) {
        if (letter != '_') {
            name += static_cast<char>(within_word ? std::tolower(letter) : letter);
        }
        within_word = std::isalpha(letter) != 0;
    }
    return name;
}

} // namespace carina::compat
