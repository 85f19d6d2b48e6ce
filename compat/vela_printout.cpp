#include "compat/vela_printout.hpp"

#include "cli/summary.hpp"
#include "reporting/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace carina::compat {
namespace {

std::string line(std::string_view label, const auto& value, std::string_view unit = "") {
    return fmt::format("{:<33}{:>20}{}{}\n", label, value, unit.empty() ? "" : " ", unit);
}

std::string size_line(std::string_view label, int64_t bytes) {
    return line(label, fmt::format("{:.2f}", static_cast<double>(bytes) / 1024), "KiB");
}

std::string operator_counts(const std::vector<reporting::Layer>& layers) {
    const auto count_line = [&](std::string_view unit, bool on_npu) {
        const auto count = std::ranges::count(layers, on_npu, &reporting::Layer::on_npu);
        return fmt::format("{} operators = {} ({:.1f}%)\n", unit, count,
                           100.0 * static_cast<double>(count) /
                               std::max(1.0, static_cast<double>(layers.size())));
    };
    return count_line("CPU", false) + count_line("NPU", true);
}

} // namespace

std::string summary_text(const VelaFigures& figures) {
    const VelaConfig& config = figures.config;
    std::string text = fmt::format("Network summary for {}\n", figures.compilation.model_name);
    text += line("Accelerator configuration", figures.accelerator());
    text += line("System configuration", config.system_config);
    text += line("Memory mode", config.memory_mode);
    text += line("Accelerator clock", std::llround(config.memory.clock_hz / 1e6), "MHz") + '\n';
    for (size_t area = 0; area < memory_areas.size(); ++area) {
        if (const int64_t bytes = figures.used_bytes()[area]; bytes > 0) {
            text += size_line(fmt::format("Total {} used", memory_areas[area].title), bytes);
        }
    }
    text += '\n' + operator_counts(figures.layers);
    if (const std::string lines = cli::operator_lines(figures.compilation); !lines.empty()) {
        text += "Left on the CPU, or approximated:\n" + lines;
    }
    text += '\n' + line("Neural network macs", figures.macs(), "MACs/batch");
    text += fmt::format("Batch Inference time {:>20.2f} ms, {:.2f} inferences/s (batch size 1)\n",
                        figures.seconds() * 1e3, figures.inferences_per_second());
    return text + "The time is modelled, and leaves out the CPU's operators.\n";
}

std::string weights_text(const VelaFigures& figures) {
    return size_line("Original Weights Size", figures.original_weight_bytes()) +
           size_line("NPU Encoded Weights Size", reporting::weight_bytes(figures.compilation));
}

std::string cycles_text(const VelaFigures& figures) {
    constexpr std::string_view unit = "cycles/batch";
    const LayerEstimate total = reporting::total_of(figures.compilation.estimate);
    std::string text = line("NPU cycles", npu_cycles(total), unit);
    for (size_t area = 0; area < memory_areas.size(); ++area) {
        text += line(fmt::format("{} Access cycles", memory_areas[area].title),
                     figures.access_cycles(total)[area], unit);
    }
    return text + line("Total cycles", std::llround(total.cycles), unit);
}

std::string layers_text(const VelaFigures& figures) {
    constexpr std::string_view row = "{:<22}{:<8}{:>13}{:>11}{:>12}  {:<15}{}\n";
    std::string text = fmt::format(row, "Original Operator", "Target", "Staging Usage", "Op Cycles",
                                   "MAC Count", "Limited by", "Name");
    for (const reporting::Layer& layer : figures.layers) {
        text += fmt::format(
            row, vela_type(layer.graph->operators[layer.source]), layer.on_npu ? "NPU" : "CPU",
            layer.sram_bytes, std::llround(layer.estimate.cycles), layer.macs,
            layer.on_npu ? name_of(layer.limit()) : "", reporting::short_name(layer.estimate.name));
    }
    return text;
}

} // namespace carina::compat
