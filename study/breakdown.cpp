#include "study/breakdown.hpp"

#include "reporting/layers.hpp"
#include "reporting/text.hpp"

#include <fmt/core.h>

#include <numeric>

namespace carina::study {
namespace {

double sum(const std::array<double, purpose_count>& bytes) {
    return std::accumulate(bytes.begin(), bytes.end(), 0.0);
}

Cell share_of(double part, double whole) {
    return whole > 0 ? Cell(part / whole) : Cell();
}

Table layer_table(const Estimate& estimate, const Chip& chip) {
    Table table{"layers",
                "Layers",
                {{"", "Cycles", Style::Count},
                 {"", "Share", Style::Share},
                 {"", "MAC use", Style::Share},
                 {"", "Main cause"},
                 {"", "Read", Style::Count},
                 {"", "Written", Style::Count},
                 {"", "Jobs", Style::Count},
                 {"", "Type"},
                 {"", "Layer", Style::Layer}}};
    for (const LayerEstimate& layer : estimate.layers) {
        double read = 0;
        double written = 0;
        for (size_t memory = 0; memory < memory_count; ++memory) {
            read += sum(layer.traffic.read[memory]);
            written += sum(layer.traffic.written[memory]);
        }
        table.rows.push_back(
            {layer.cycles, share_of(layer.cycles, estimate.cycles),
             share_of(static_cast<double>(layer.operations), layer.cycles * chip.macs_per_cycle),
             std::string(name_of(reporting::main_cause(layer))), read, written,
             static_cast<double>(layer.jobs), layer.type, layer.name});
    }
    return table;
}

Table cause_table(const LayerEstimate& total) {
    Table table{"causes",
                "Where the cycles go",
                {{"", "Cause"}, {"", "Cycles", Style::Count}, {"", "Share", Style::Share}}};
    for (size_t cause = 0; cause < cause_count; ++cause) {
        if (const double cycles = total.cycles_by_cause[cause]; cycles >= 0.5) {
            table.rows.push_back({std::string(name_of(static_cast<Cause>(cause))), cycles,
                                  share_of(cycles, total.cycles)});
        }
    }
    return table;
}

Table traffic_table(const Traffic& traffic, const MemorySystem& system) {
    Table table{"traffic",
                "Bytes moved",
                {{"", "Memory", Style::Group},
                 {"", "Port", Style::Group},
                 {"", "Purpose"},
                 {"", "Read", Style::Count},
                 {"", "Written", Style::Count}}};
    for (size_t index = 0; index < memory_count; ++index) {
        const auto memory = static_cast<Memory>(index);
        const std::string port =
            memory == Memory::Internal
                ? "in the NPU"
                : fmt::format("axi{} ({})", system.port_index(memory), system.port(memory).kind);
        for (size_t purpose = 0; purpose < purpose_count; ++purpose) {
            if (traffic.read[index][purpose] + traffic.written[index][purpose] > 0) {
                table.rows.push_back({std::string(name_of(memory)), port,
                                      std::string(name_of(static_cast<Purpose>(purpose))),
                                      traffic.read[index][purpose],
                                      traffic.written[index][purpose]});
            }
        }
    }
    return table;
}

} // namespace

Report report_of(const Subject& subject, const Estimate& estimate, const std::string& path) {
    const MemorySystem& memory = subject.pipeline.memory;
    const LayerEstimate total = reporting::total_of(estimate);
    const std::string time =
        memory.clock_hz > 0
            ? fmt::format(", {:.3f} ms at {:g} MHz", estimate.cycles / memory.clock_hz * 1e3,
                          memory.clock_hz / 1e6)
            : "";
    Report report{
        .title = fmt::format("{} on {} ({}, {})", path, subject.pipeline.board,
                             subject.file.chip.name, name_of(memory.mode)),
        .tables = {layer_table(estimate, subject.file.chip), traffic_table(total.traffic, memory),
                   cause_table(total)},
        .notes = {fmt::format("Total: {} cycles{}, by the {} model.",
                              reporting::count_text(estimate.cycles), time, estimate.model),
                  modelled_note}};
    if (subject.cpu_operators() > 0) {
        report.notes.back() += fmt::format(" This file has {}.", *subject.cpu_operators());
    }
    return report;
}

} // namespace carina::study
