#include "study/json.hpp"

#include "reporting/layers.hpp"

#include <nlohmann/json.hpp>

#include <cmath>

namespace carina::study {
namespace {

using Json = nlohmann::ordered_json;

std::string printed(const Json& document) {
    return document.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json value_of(const Cell& cell, Style style) {
    if (const auto* text = std::get_if<std::string>(&cell)) {
        return *text;
    }
    if (const auto* number = std::get_if<double>(&cell)) {
        return style == Style::Count ? Json(std::llround(*number))
                                     : Json(std::round(*number * 1e6) / 1e6);
    }
    const auto* flag = std::get_if<bool>(&cell);
    return flag != nullptr ? Json(*flag) : Json();
}

/// Adds the fields that a layer and the whole have in common.
void add_account(Json& object, const LayerEstimate& layer) {
    object["jobs"] = layer.jobs;
    object["operations"] = layer.operations;
    object["limit"] = name_of(reporting::main_cause(layer));
    for (size_t cause = 0; cause < cause_count; ++cause) {
        object["cycles_by_cause"][std::string(name_of(static_cast<Cause>(cause)))] =
            std::llround(layer.cycles_by_cause[cause]);
    }
    object["traffic"] = Json::array();
    for (size_t memory = 0; memory < memory_count; ++memory) {
        for (size_t purpose = 0; purpose < purpose_count; ++purpose) {
            const int64_t read = std::llround(layer.traffic.read[memory][purpose]);
            const int64_t written = std::llround(layer.traffic.written[memory][purpose]);
            if (read + written > 0) {
                object["traffic"].push_back({{"memory", name_of(static_cast<Memory>(memory))},
                                             {"purpose", name_of(static_cast<Purpose>(purpose))},
                                             {"read_bytes", read},
                                             {"written_bytes", written}});
            }
        }
    }
}

} // namespace

std::string json_of(const Report& report) {
    Json document{{"version", format_version}};
    for (const auto& [key, value] : report.facts) {
        document[key] = value_of(value, Style::Count);
    }
    for (const Table& table : report.tables) {
        Json& rows = document[table.key] = Json::array();
        for (const auto& row : table.rows) {
            Json& object = rows.emplace_back();
            for (size_t index = 0; index < row.size(); ++index) {
                if (const Column& column = table.columns[index]; !column.key.empty()) {
                    object[column.key] = value_of(row[index], column.style);
                }
            }
        }
    }
    document["notes"] = report.notes;
    return printed(document);
}

std::string json_of(const Subject& subject, const Estimate& estimate) {
    const MemorySystem& memory = subject.pipeline.memory;
    const bool clocked = memory.clock_hz > 0;
    const std::optional<int64_t> cpu_operators = subject.cpu_operators();
    Json document{
        {"version", format_version},
        {"cycles", std::llround(estimate.cycles)},
        {"milliseconds",
         clocked ? value_of(estimate.cycles / memory.clock_hz * 1e3, Style::Decimal) : Json()},
        {"model", estimate.model},
        {"board", subject.pipeline.board},
        {"accelerator", subject.file.chip.name},
        {"memory_mode", name_of(memory.mode)},
        {"clock_hz", clocked ? Json(std::llround(memory.clock_hz)) : Json()},
        {"cpu_operators", cpu_operators ? Json(*cpu_operators) : Json()},
        {"notes", Json::array({modelled_note})}};
    add_account(document, reporting::total_of(estimate));
    Json& layers = document["layers"] = Json::array();
    for (const LayerEstimate& layer : estimate.layers) {
        layers.push_back(
            {{"name", layer.name}, {"type", layer.type}, {"cycles", std::llround(layer.cycles)}});
        add_account(layers.back(), layer);
    }
    return printed(document);
}

} // namespace carina::study
