// The report for people.
#include "reporting/text.hpp"
#include "reports.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace carina::reporting {
namespace {

constexpr std::array<std::string_view, cause_count> cause_meanings{
    "The MAC array is working.",
    "Scaling, activation or elementwise work on the outputs.",
    "Blocks are too small to keep the MAC array ahead of the weight decoder.",
    "Waiting for weights to be read.",
    "Waiting for feature maps to be read.",
    "Waiting for feature maps to be written.",
    "Filling and draining the pipeline between jobs.",
    "Idle until a DMA transfer ends.",
    "Waiting for commands to be read."};

Cell count_cell(double count) {
    return {count_text(count), count};
}

Cell bytes_cell(int64_t bytes) {
    return {bytes > 0 ? bytes_text(bytes) : "", static_cast<double>(bytes)};
}

Cell share_cell(double share) {
    return {fmt::format("{:.1f}%", share * 100), share};
}

std::vector<Figure> headline(const Compilation& compilation, const std::vector<Layer>& layers) {
    const Program& program = compilation.program;
    const double cycles = compilation.estimate.cycles;
    const int64_t macs = total_macs(layers);
    const int64_t on_cpu = cpu_operator_count(compilation);
    std::vector<Figure> figures{
        {"SRAM", bytes_text(compilation.sram_bytes()),
         compilation.budget_bytes ? "of a budget of " + bytes_text(*compilation.budget_bytes)
                                  : bytes_text(program.live_bytes) + " alive at the peak"},
        {"Flash", bytes_text(static_cast<int64_t>(compilation.file.size())),
         bytes_text(weight_bytes(compilation)) + " of weights"},
        {"NPU time, modelled", seconds_text(cycles / compilation.target.memory.clock_hz),
         count_text(cycles) + " cycles"},
        {"MAC array in use", fmt::format("{:.0f}%", utilisation(compilation, macs, cycles) * 100),
         count_text(static_cast<double>(macs)) + " MACs"},
        {"CPU operators", std::to_string(on_cpu),
         on_cpu == 0 ? "all runs on the NPU" : "not included in the time"}};
    if (compilation.target.runtime.shares_arena && compilation.runtime_needs.arena_bytes > 0) {
        figures.insert(figures.begin() + 1,
                       {"Arena to allocate", bytes_text(compilation.runtime_needs.arena_bytes),
                        "with TFLite Micro's own needs"});
    }
    for (const RegionFigure& figure : regions_of(compilation)) {
        figures.push_back(
            {label_of(*figure.region), bytes_text(figure.size_bytes), "outside the arena"});
    }
    return figures;
}

Table layer_table(const Compilation& compilation, const std::vector<Layer>& layers) {
    Table table{{"#", "Layer", "Type", "Output", "Cycles", "Limited by", "MAC use", "SRAM",
                 "Weights", "Cascade", "Stripes"}};
    double slowest = 1;
    for (const Layer& layer : layers) {
        slowest = std::max(slowest, layer.estimate.cycles);
    }
    for (const Layer& layer : layers) {
        const LayerEstimate& estimate = layer.estimate;
        const int cause = static_cast<int>(layer.limit());
        const Cell cycles{count_text(estimate.cycles), estimate.cycles, estimate.cycles / slowest,
                          cause};
        const Cell limit{.text = std::string(name_of(layer.limit())), .colour = cause};
        table.rows.push_back(
            {count_cell(static_cast<double>(table.rows.size())),
             {short_name(estimate.name)},
             {estimate.type},
             {shape_text(layer.shape)},
             layer.on_npu ? cycles : Cell{},
             layer.on_npu ? limit : Cell{"on the CPU"},
             layer.macs > 0 ? share_cell(utilisation(compilation, layer.macs, estimate.cycles))
                            : Cell{},
             bytes_cell(layer.sram_bytes),
             bytes_cell(layer.weight_bytes),
             layer.cascade ? count_cell(*layer.cascade) : Cell{},
             layer.on_npu ? count_cell(layer.stripes) : Cell{}});
    }
    return table;
}

Table cause_table(const Estimate& estimate) {
    Table table{.columns = {"Cause", "Cycles", "Share", "Meaning"}, .wraps = true};
    const LayerEstimate total = total_of(estimate);
    for (size_t cause = 0; cause < cause_count; ++cause) {
        if (const double cycles = total.cycles_by_cause[cause]; cycles >= 1) {
            Cell share = share_cell(cycles / estimate.cycles);
            share.bar = share.value;
            share.colour = static_cast<int>(cause);
            table.rows.push_back(
                {{.text = std::string(name_of(static_cast<Cause>(cause))), .colour = share.colour},
                 count_cell(cycles),
                 share,
                 {std::string(cause_meanings[cause])}});
        }
    }
    return table;
}

void add_pictures(Page& page, const Compilation& compilation, const std::vector<Layer>& layers) {
    page.section("Memory map",
                 "What lies where in SRAM. Boxes overlap where an output overwrites its input. "
                 "Point at one to name it; drag to zoom; double-click to zoom out.");
    page.chart(memory_map(compilation, compilation.target.memory.sram()));
    page.section("Timeline", "Each job has the colour of what limits its layer.");
    page.chart(timeline(compilation, layers));
    if (compilation.target.memory.sram() != Memory::Arena) {
        page.section("Arena", "The tensors outside the NPU's own SRAM.");
        page.chart(memory_map(compilation, Memory::Arena));
    }
    for (const auto& [number, region, size_bytes] : regions_of(compilation)) {
        if (region->use == RegionUse::Bank) {
            page.section("Bank " + region->name);
            page.chart(memory_map(compilation, compilation.target.memory.sram(), number));
        }
    }
    page.section("Where the cycles go", timing_caveat);
    page.table(cause_table(compilation.estimate));
}

void add_fallbacks(Page& page, const Graph& graph, const std::vector<Fallback>& fallbacks) {
    page.section("CPU operators", fallbacks.empty() ? "None." : "");
    Table table{.columns = {"Operator", "Type", "Reason", "Remedy"}, .wraps = true};
    for (const auto& [types, first, count] : fallback_groups(graph, fallbacks)) {
        const std::string more = count > 1 ? fmt::format(" and {} more", count - 1) : "";
        table.rows.push_back({{short_name(name_of(graph, first.source)) + more},
                              {types},
                              {first.reason},
                              {first.remedy}});
    }
    if (!fallbacks.empty()) {
        page.table(table);
    }
}

void add_approximations(Page& page, const Graph& graph, const std::vector<Approximation>& all) {
    if (all.empty()) {
        return;
    }
    page.section("Approximations", "These may differ from the reference kernels by up to the "
                                   "bound, in steps of their output's quantisation.");
    Table table{.columns = {"Operator", "Type", "Bound", "Reason"}, .wraps = true};
    for (const auto& [source, bound, reason] : all) {
        table.rows.push_back({{short_name(name_of(graph, source))},
                              {graph.operators[source].type},
                              count_cell(bound),
                              {reason}});
    }
    page.table(table);
}

Table interface_table(const Graph& model) {
    Table table{{"Role", "Tensor", "Type", "Shape", "Scale", "Zero point"}};
    const auto add = [&](const char* role, const Tensor& tensor) {
        const auto& [scales, zero_points, axis] = tensor.quantisation;
        const bool single = scales.size() == 1;
        table.rows.push_back({{role},
                              {tensor.name},
                              {std::string(name_of(tensor.type))},
                              {shape_text(tensor.shape)},
                              single ? Cell{fmt::format("{}", scales[0]), scales[0]}
                                     : Cell{scales.empty() ? "" : "per channel"},
                              single ? count_cell(static_cast<double>(zero_points[0])) : Cell{}});
    };
    for (const TensorId id : model.inputs) {
        add("input", model.tensors[id]);
    }
    for (const TensorId id : model.outputs) {
        add("output", model.tensors[id]);
    }
    return table;
}

} // namespace

std::string html_report(const Compilation& compilation) {
    const std::vector<Layer> layers = layers_of(compilation);
    const Target& target = compilation.target;
    Page page(compilation.model_name,
              fmt::format("{} · {} at {:g} MHz · {} · pipeline {} · Carina {}", compilation.board,
                          target.chip.name, target.memory.clock_hz / 1e6,
                          name_of(target.memory.mode), compilation.pipeline, CARINA_VERSION));
    page.figures(headline(compilation, all_layers_of(compilation)));
    if (!compilation.advice.empty()) {
        page.section("Advice");
    }
    for (const std::string& advice : compilation.advice) {
        page.paragraph(advice);
    }
    if (!compilation.binary.tasks.empty()) {
        add_pictures(page, compilation, all_layers_of(compilation));
    }
    page.section("Layers", "Click a heading to sort. SRAM is all that is occupied while the layer "
                           "runs. Layers in one cascade take turns, a stripe of rows at a time.");
    page.table(layer_table(compilation, layers));
    add_fallbacks(page, compilation.graph, compilation.workload.fallbacks);
    add_approximations(page, compilation.graph, compilation.workload.approximations);
    for (const Compilation& body : compilation.bodies) {
        page.section("Subgraph " + short_name(body.graph.name),
                     "The figures above count one run of it.");
        page.table(layer_table(compilation, layers_of(body)));
        add_fallbacks(page, body.graph, body.workload.fallbacks);
        add_approximations(page, body.graph, body.workload.approximations);
    }
    page.section("Inputs and outputs", "real value = scale × (stored value − zero point)");
    page.table(interface_table(compilation.binary.model));
    if (!compilation.graph.notes.empty()) {
        page.section("Notes");
    }
    for (const std::string& note : compilation.graph.notes) {
        page.paragraph(note);
    }
    return page.html();
}

} // namespace carina::reporting
