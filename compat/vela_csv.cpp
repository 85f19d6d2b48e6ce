#include "compat/vela_csv.hpp"

#include "reporting/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace carina::compat {
namespace {

constexpr double kibi = 1024, gibi = kibi * kibi * kibi;

/// One row, with the header that goes with it.
struct Record {
    std::string header, row;

    void text(std::string_view column, std::string_view value) {
        add(column, reporting::csv_text(value));
    }
    void integer(std::string_view column, int64_t value) { add(column, std::to_string(value)); }
    /// As Python prints a float.
    void real(std::string_view column, double value) {
        const std::string digits = fmt::format("{}", value);
        add(column, digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits);
    }
    void percent(std::string_view column, double part, double whole) {
        real(column, whole > 0 ? part / whole * 100 : 0);
    }

    void add(std::string_view column, std::string_view field) {
        const std::string_view comma = header.empty() ? "" : ",";
        header.append(comma).append(column);
        row.append(comma).append(field);
    }
};

std::string column_of(size_t area, std::string_view pattern) {
    std::string name(memory_areas[area].kind);
    std::ranges::replace(name, '-', '_');
    return fmt::format(fmt::runtime(pattern), name);
}

void add_configuration(Record& record, const VelaFigures& figures) {
    const VelaConfig& config = figures.config;
    const int address_bits = figures.compilation.target.chip.family == "ethos-u55" ? 32 : 40;
    record.text("experiment", "default");
    record.text("network", figures.compilation.model_name);
    record.text("accelerator_configuration", figures.accelerator());
    record.text("system_config", config.system_config);
    record.text("memory_mode", config.memory_mode);
    record.real("core_clock", config.memory.clock_hz);
    const int64_t cache_bytes = config.arena_cache_bytes.value_or(int64_t{1} << address_bits);
    record.real("arena_cache_size", static_cast<double>(cache_bytes) / kibi);
    for (size_t area = 0; area < memory_areas.size(); ++area) {
        record.real(column_of(area, "{}_bandwidth"),
                    figures.bytes_per_cycle()[area] * config.memory.clock_hz / gibi);
    }
    record.text("weights_storage_area", memory_areas[figures.area_of(Memory::Constants)].title);
    record.text("feature_map_storage_area", memory_areas[figures.area_of(Memory::Arena)].title);
}

void add_passes(Record& record, const std::vector<reporting::Layer>& layers) {
    std::set<int> cascades;
    int64_t alone = 0;
    for (const reporting::Layer& layer : layers) {
        if (layer.cascade) {
            cascades.insert(*layer.cascade);
        } else {
            ++alone;
        }
    }
    record.integer("passes_before_fusing", std::ssize(layers));
    record.integer("passes_after_fusing", alone + std::ssize(cascades));
}

void add_memory(Record& record, const VelaFigures& figures, const LayerEstimate& total) {
    for (size_t area = 0; area < memory_areas.size(); ++area) {
        record.real(column_of(area, "{}_memory_used"),
                    static_cast<double>(figures.used_bytes()[area]) / kibi);
    }
    record.integer("total_original_weights", figures.original_weight_bytes());
    record.integer("total_npu_encoded_weights", reporting::weight_bytes(figures.compilation));
    const auto traffic = figures.traffic(total);
    for (size_t area = 0; area < memory_areas.size(); ++area) {
        const auto add = [&](std::string_view pattern, double bytes) {
            record.integer(column_of(area, pattern), std::llround(bytes));
        };
        add("{}_feature_map_read_bytes", traffic[area].feature_map_read);
        add("{}_feature_map_write_bytes", traffic[area].feature_map_written);
        add("{}_weight_read_bytes", traffic[area].weights_read);
        add("{}_weight_write_bytes", traffic[area].weights_written);
        add("{}_total_bytes", traffic[area].total);
    }
}

struct Totals {
    double sram_bytes = 0, cycles = 0, macs = 0;
};

Record layer_record(const VelaFigures& figures, const reporting::Layer& layer,
                    const std::string& type, const Totals& totals) {
    const LayerEstimate& estimate = layer.estimate;
    Record record;
    record.text("Original Operator", type);
    record.text("NNG Operator", layer.on_npu ? type : "Passthrough");
    record.text("Target", layer.on_npu ? "NPU" : "CPU");
    record.integer("Staging Usage", layer.sram_bytes);
    record.percent("Peak% (Staging)", static_cast<double>(layer.sram_bytes), totals.sram_bytes);
    record.integer("Op Cycles", std::llround(estimate.cycles));
    record.percent("Network% (cycles)", estimate.cycles, totals.cycles);
    record.integer("NPU", npu_cycles(estimate));
    const ByArea<std::string_view> columns{"SRAM AC", "DRAM AC", "OnFlash AC", "OffFlash AC"};
    const auto cycles = figures.access_cycles(estimate);
    for (size_t area = 0; area < columns.size(); ++area) {
        record.integer(columns[area], cycles[area]);
    }
    record.integer("MAC Count", layer.macs);
    record.percent("Network% (MAC)", static_cast<double>(layer.macs), totals.macs);
    record.percent("Util% (MAC)",
                   reporting::utilisation(figures.compilation, layer.macs, estimate.cycles), 1);
    record.text("Name", estimate.name);
    return record;
}

} // namespace

std::string summary_csv(const VelaFigures& figures) {
    const LayerEstimate total = reporting::total_of(figures.compilation.estimate);
    Record record;
    add_configuration(record, figures);
    record.real("inferences_per_second", figures.inferences_per_second());
    record.integer("batch_size", 1);
    record.real("inference_time", figures.seconds());
    add_passes(record, figures.layers);
    add_memory(record, figures, total);
    record.integer("nn_macs", figures.macs());
    record.real("nn_tops",
                2 * static_cast<double>(figures.macs()) * figures.inferences_per_second() / 1e12);
    record.integer("cycles_npu", npu_cycles(total));
    for (size_t area = 0; area < memory_areas.size(); ++area) {
        record.integer(column_of(area, "cycles_{}_access"), figures.access_cycles(total)[area]);
    }
    record.integer("cycles_total", std::llround(total.cycles));
    return fmt::format("{}\r\n{}\r\n", record.header, record.row);
}

std::string per_layer_csv(const VelaFigures& figures) {
    Totals totals{.cycles = figures.compilation.estimate.cycles,
                  .macs = static_cast<double>(figures.macs())};
    for (const reporting::Layer& layer : figures.layers) {
        totals.sram_bytes = std::max(totals.sram_bytes, static_cast<double>(layer.sram_bytes));
    }
    std::string csv = layer_record(figures, {}, "", totals).header + '\n';
    for (const reporting::Layer& layer : figures.layers) {
        const std::string type = vela_type(layer.graph->operators[layer.source]);
        csv += layer_record(figures, layer, type, totals).row + '\n';
    }
    return csv;
}

} // namespace carina::compat
