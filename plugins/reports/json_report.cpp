// The report for scripts. docs/reports.md lists its fields, which are only ever added to.
#include "reports.hpp"

#include <nlohmann/json.hpp>

#include <cmath>

namespace carina::reporting {
namespace {

using Json = nlohmann::ordered_json;

constexpr int report_version = 1;

template <class T> Json or_null(const std::optional<T>& value) {
    return value ? Json(*value) : Json();
}

Json target_json(const Target& target) {
    Json ports = Json::array();
    for (const Port& port : target.memory.ports) {
        ports.push_back({{"kind", port.kind},
                         {"bytes_per_cycle", port.clock_scale * target.chip.beat_bytes},
                         {"burst_bytes", port.burst_bytes},
                         {"read_latency", port.read_latency},
                         {"write_latency", port.write_latency}});
    }
    return {{"accelerator", target.chip.name},
            {"clock_hz", target.memory.clock_hz},
            {"memory_mode", name_of(target.memory.mode)},
            {"ports", ports},
            {"runtime", target.runtime.name}};
}

Json memory_json(const Compilation& compilation) {
    const Program& program = compilation.program;
    const int64_t sram_bytes = compilation.sram_bytes();
    Json regions = Json::array();
    int64_t all_banks = sram_bytes;
    for (const auto& [number, region, size_bytes] : regions_of(compilation)) {
        regions.push_back(
            {{"name", region->name}, {"use", name_of(region->use)}, {"bytes", size_bytes}});
        all_banks += region->use == RegionUse::Bank ? size_bytes : 0;
    }
    return {{"sram_bytes", sram_bytes},
            {"sram_budget_bytes", or_null(compilation.budget_bytes)},
            {"arena_bytes", program.arena_bytes},
            {"cache_bytes", program.cache_bytes},
            {"live_bytes", program.live_bytes},
            {"gap_bytes", std::max<int64_t>(all_banks - program.live_bytes, 0)},
            {"runtime_arena_bytes", compilation.runtime_needs.arena_bytes},
            {"resident_bytes", compilation.resident_bytes()},
            {"regions", regions}};
}

Json flash_json(const Compilation& compilation) {
    return {{"file_bytes", compilation.file.size()},
            {"constant_bytes", constant_bytes(compilation)},
            {"weight_bytes", weight_bytes(compilation)},
            {"command_bytes", command_bytes(compilation.binary)}};
}

Json causes_json(const std::array<double, cause_count>& cycles) {
    Json causes = Json::object();
    for (size_t cause = 0; cause < cause_count; ++cause) {
        causes[std::string(name_of(static_cast<Cause>(cause)))] = std::llround(cycles[cause]);
    }
    return causes;
}

Json performance_json(const Compilation& compilation, const std::vector<Layer>& layers) {
    const Estimate& estimate = compilation.estimate;
    return {{"model", estimate.model},
            {"note", timing_caveat},
            {"cycles", std::llround(estimate.cycles)},
            {"seconds", estimate.cycles / compilation.target.memory.clock_hz},
            {"macs", total_macs(layers)},
            {"cycles_by_cause", causes_json(total_of(estimate).cycles_by_cause)}};
}

Json tensors_json(const Graph& model, const std::vector<TensorId>& ids) {
    Json list = Json::array();
    for (const TensorId id : ids) {
        const Tensor& tensor = model.tensors[id];
        list.push_back({{"name", tensor.name},
                        {"type", name_of(tensor.type)},
                        {"shape", tensor.shape},
                        {"scales", tensor.quantisation.scales},
                        {"zero_points", tensor.quantisation.zero_points},
                        {"arena_offset", or_null(tensor.arena_offset)}});
    }
    return list;
}

Json layers_json(const std::vector<Layer>& layers) {
    Json list = Json::array();
    for (const Layer& layer : layers) {
        const LayerEstimate& estimate = layer.estimate;
        const auto if_timed = [&](const Json& value) { return layer.on_npu ? value : Json(); };
        list.push_back({{"name", estimate.name},
                        {"type", estimate.type},
                        {"runs_on", layer.on_npu ? "npu" : "cpu"},
                        {"shape", layer.shape},
                        {"cycles", if_timed(std::llround(estimate.cycles))},
                        {"limit", if_timed(name_of(layer.limit()))},
                        {"cycles_by_cause", if_timed(causes_json(estimate.cycles_by_cause))},
                        {"macs", layer.macs},
                        {"sram_bytes", layer.sram_bytes},
                        {"weight_bytes", layer.weight_bytes},
                        {"jobs", estimate.jobs},
                        {"stripes", layer.stripes},
                        {"cascade", or_null(layer.cascade)},
                        {"body", layer.graph->name.empty() ? Json() : Json(layer.graph->name)}});
    }
    return list;
}

Json fallbacks_json(const Compilation& compilation) {
    Json list = Json::array();
    for (const Compilation* part : parts_of(compilation)) {
        for (const Fallback& fallback : part->workload.fallbacks) {
            list.push_back({{"name", name_of(part->graph, fallback.source)},
                            {"type", part->graph.operators[fallback.source].type},
                            {"reason", fallback.reason},
                            {"remedy", fallback.remedy}});
        }
    }
    return list;
}

Json approximations_json(const Compilation& compilation) {
    Json list = Json::array();
    for (const Compilation* part : parts_of(compilation)) {
        for (const Approximation& approximation : part->workload.approximations) {
            list.push_back({{"name", name_of(part->graph, approximation.source)},
                            {"type", part->graph.operators[approximation.source].type},
                            {"bound", approximation.bound},
                            {"reason", approximation.reason}});
        }
    }
    return list;
}

Json bodies_json(const Compilation& compilation) {
    Json list = Json::array();
    for (const Compilation& body : compilation.bodies) {
        list.push_back({{"name", body.graph.name},
                        {"cycles", std::llround(body.estimate.cycles)},
                        {"sram_bytes", body.sram_bytes()},
                        {"cpu_operators", body.workload.fallbacks.size()}});
    }
    return list;
}

} // namespace

std::string json_report(const Compilation& compilation) {
    const std::vector<Layer> layers = all_layers_of(compilation);
    const Graph& model = compilation.binary.model;
    const Json report{{"version", report_version},
                      {"carina_version", CARINA_VERSION},
                      {"model", compilation.model_name},
                      {"board", compilation.board},
                      {"pipeline", compilation.pipeline},
                      {"target", target_json(compilation.target)},
                      {"memory", memory_json(compilation)},
                      {"flash", flash_json(compilation)},
                      {"performance", performance_json(compilation, layers)},
                      {"inputs", tensors_json(model, model.inputs)},
                      {"outputs", tensors_json(model, model.outputs)},
                      {"layers", layers_json(layers)},
                      {"cpu_operators", fallbacks_json(compilation)},
                      {"approximations", approximations_json(compilation)},
                      {"bodies", bodies_json(compilation)},
                      {"notes", compilation.graph.notes},
                      {"advice", compilation.advice}};
    return report.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

} // namespace carina::reporting
