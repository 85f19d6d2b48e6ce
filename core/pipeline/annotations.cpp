#include "pipeline/annotations.hpp"

#include "host/names.hpp"

#include <carina/error.hpp>

#include <nlohmann/json.hpp>
#include <zlib.h>

namespace carina {
namespace {

using nlohmann::json;

constexpr std::string_view entry_name = "carina";
constexpr int format_version = 1;
constexpr size_t largest_text_bytes = size_t{16} << 20;
constexpr size_t most_events = size_t{1} << 24;

Bytes deflated(const std::string& text) {
    uLongf size = compressBound(text.size());
    std::vector<uint8_t> bytes(size);
    if (compress2(bytes.data(), &size, reinterpret_cast<const Bytef*>(text.data()), text.size(),
                  Z_BEST_COMPRESSION) != Z_OK) {
        throw std::bad_alloc();
    }
    bytes.resize(size);
    return Bytes(std::move(bytes));
}

json parse_deflated(const Bytes& bytes) {
    // Only the pages that zlib fills are ever touched.
    const auto text = std::make_unique_for_overwrite<Bytef[]>(largest_text_bytes);
    uLongf size = largest_text_bytes;
    if (uncompress(text.get(), &size, bytes.data(), bytes.size()) != Z_OK) {
        throw Error("it does not decompress");
    }
    return json::parse(text.get(), text.get() + size);
}

/// [layer, count, layer, count, ...].
std::vector<int> run_lengths(const std::vector<int>& layers) {
    std::vector<int> runs;
    for (const int layer : layers) {
        if (runs.empty() || runs[runs.size() - 2] != layer) {
            runs.insert(runs.end(), {layer, 0});
        }
        ++runs.back();
    }
    return runs;
}

Annotations from_json(const json& root) {
    if (root.at("version") != format_version) {
        throw Error("it is of a version that this Carina does not know");
    }
    Annotations result;
    root.at("board").get_to(result.board);
    root.at("mode").get_to(result.mode);
    result.own_figures = root.value("own_figures", false);
    result.kept_inputs = root.value("kept_inputs", false);
    result.resident_commands = root.value("resident_commands", false);
    for (const json& region : root.value("regions", json::array())) {
        const auto uses = names_of<RegionUse>(region_use_count);
        const auto use = std::ranges::find(uses, region.at("use").get<std::string>());
        result.regions.at(region.at("number").get<size_t>()) = {
            static_cast<RegionUse>(use == uses.end() ? 0 : use - uses.begin()),
            region.at("name").get<std::string>()};
    }
    for (const json& layer : root.at("layers")) {
        result.layers.push_back({layer.at(0).get<std::string>(), layer.at(1).get<std::string>()});
    }
    size_t events_left = most_events;
    for (const json& runs : root.at("events")) {
        std::vector<int>& layers = result.events.emplace_back();
        for (size_t i = 0; i < runs.size(); i += 2) {
            const auto layer = runs.at(i).get<size_t>(), count = runs.at(i + 1).get<size_t>();
            if (layer >= result.layers.size() || count > events_left) {
                throw Error("a layer or a count of its events is out of range");
            }
            events_left -= count;
            layers.insert(layers.end(), count, static_cast<int>(layer));
        }
    }
    for (const json& entry : root.at("approximations")) {
        result.approximations.push_back({entry.at("tensor").get<std::string>(),
                                         entry.at("type").get<std::string>(),
                                         entry.at("bound").get<int>()});
    }
    if (root.contains("quantised_io")) {
        root["quantised_io"].at("inputs").get_to(result.quantised_inputs);
        root["quantised_io"].at("outputs").get_to(result.quantised_outputs);
    }
    return result;
}

std::vector<int> retyped(const Graph& before, const Graph& after,
                         std::vector<TensorId> Graph::*ends) {
    std::vector<int> positions;
    for (size_t i = 0; i < (before.*ends).size(); ++i) {
        if (before.tensors[(before.*ends)[i]].type != after.tensors[(after.*ends)[i]].type) {
            positions.push_back(static_cast<int>(i));
        }
    }
    return positions;
}

void add_layers(const Compilation& compilation, Annotations& result) {
    const Graph& graph = compilation.graph;
    IdVector<OperatorId, int> layer_of(graph.operators.size(), -1);
    for (const std::vector<TaskId>& tasks : compilation.binary.tasks) {
        std::vector<int>& layers = result.events.emplace_back();
        for (const TaskId task : tasks) {
            const OperatorId id = compilation.workload.tasks[task].source;
            if (layer_of[id] < 0) {
                layer_of[id] = static_cast<int>(result.layers.size());
                result.layers.push_back({name_of(graph, id), graph.operators[id].type});
            }
            layers.push_back(layer_of[id]);
        }
    }
    for (const Approximation& entry : compilation.workload.approximations) {
        result.approximations.push_back(
            {name_of(graph, entry.source), graph.operators[entry.source].type, entry.bound});
    }
}

} // namespace

Annotations annotate(const Graph& source, const Compilation& compilation) {
    const Graph& graph = compilation.graph;
    Annotations result{.board = compilation.board,
                       .mode = std::string(name_of(compilation.target.memory.mode)),
                       .quantised_inputs = retyped(source, graph, &Graph::inputs),
                       .quantised_outputs = retyped(source, graph, &Graph::outputs),
                       .regions = compilation.target.memory.regions,
                       .resident_commands = compilation.target.memory.resident_commands};
    add_layers(compilation, result);
    for (const Compilation& body : compilation.bodies) {
        add_layers(body, result);
    }
    return result;
}

void write_annotations(const Annotations& annotations, Graph& model) {
    json root{{"version", format_version}, {"board", annotations.board},
              {"mode", annotations.mode},  {"layers", json::array()},
              {"events", json::array()},   {"approximations", json::array()}};
    for (const auto& [name, type] : annotations.layers) {
        root["layers"].push_back(json::array({name, type}));
    }
    for (const std::vector<int>& layers : annotations.events) {
        root["events"].push_back(run_lengths(layers));
    }
    for (const auto& [tensor, type, bound] : annotations.approximations) {
        root["approximations"].push_back({{"tensor", tensor}, {"type", type}, {"bound", bound}});
    }
    if (annotations.own_figures) {
        root["own_figures"] = true;
    }
    for (size_t number = 1; number < region_count; ++number) {
        if (const MemoryRegion& region = annotations.regions[number];
            region.use != RegionUse::None) {
            root["regions"].push_back(
                {{"number", number}, {"use", name_of(region.use)}, {"name", region.name}});
        }
    }
    if (annotations.resident_commands) {
        root["resident_commands"] = true;
    }
    if (annotations.kept_inputs) {
        root["kept_inputs"] = true;
    }
    if (!annotations.quantised_inputs.empty() || !annotations.quantised_outputs.empty()) {
        root["quantised_io"] = {{"inputs", annotations.quantised_inputs},
                                {"outputs", annotations.quantised_outputs}};
    }
    std::erase_if(model.metadata, [](const Metadata& entry) { return entry.name == entry_name; });
    model.metadata.push_back({std::string(entry_name),
                              deflated(root.dump(-1, ' ', false, json::error_handler_t::replace))});
}

std::optional<Annotations> read_annotations(const Graph& model) {
    const auto entry = std::ranges::find(model.metadata, entry_name, &Metadata::name);
    if (entry == model.metadata.end()) {
        return std::nullopt;
    }
    try {
        return from_json(parse_deflated(entry->data));
    } catch (const std::exception& error) {
        throw Error(std::string("the metadata entry 'carina' cannot be read: ") + error.what());
    }
}

} // namespace carina
