#include "cli/summary.hpp"

#include "reporting/layers.hpp"
#include "reporting/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace carina::cli {
namespace {

std::string exact_size(int64_t bytes) {
    return bytes < 1024 ? fmt::format("{} bytes", bytes)
                        : fmt::format("{} ({} bytes)", reporting::bytes_text(bytes), bytes);
}

std::string memory_lines(const Compilation& compilation) {
    const Program& program = compilation.program;
    const MemoryMode mode = compilation.target.memory.mode;
    std::string text = fmt::format("  SRAM   {} of {}", exact_size(compilation.sram_bytes()),
                                   mode == MemoryMode::DedicatedSram ? "cache" : "arena");
    if (compilation.budget_bytes) {
        text += fmt::format(", within a budget of {}",
                            reporting::bytes_text(*compilation.budget_bytes));
    }
    if (mode == MemoryMode::DedicatedSram) {
        text += fmt::format("\n  Arena  {}, outside the SRAM", exact_size(program.arena_bytes));
    }
    if (compilation.target.runtime.shares_arena && compilation.runtime_needs.arena_bytes > 0) {
        text += fmt::format("\n         {} of arena with TFLite Micro's own needs",
                            exact_size(compilation.runtime_needs.arena_bytes));
    }
    for (const auto& [number, region, size_bytes] : reporting::regions_of(compilation)) {
        text +=
            fmt::format("\n         {}: {}", reporting::label_of(*region), exact_size(size_bytes));
        text += region->use == RegionUse::Bank ? " of " + reporting::bytes_text(region->size_bytes)
                : region->use == RegionUse::Resident && compilation.target.memory.resident_commands
                    ? ", with the commands"
                : number == program.shared_region ? ", of all the models"
                                                  : "";
    }
    return text + fmt::format("\n  Flash  {}, of which {} are the NPU's constants{}\n",
                              reporting::bytes_text(static_cast<int64_t>(compilation.file.size())),
                              reporting::bytes_text(reporting::constant_bytes(compilation)),
                              mode == MemoryMode::SramOnly ? "; in this mode it lies in SRAM" : "");
}

std::string time_line(const Compilation& compilation) {
    const double cycles = compilation.estimate.cycles, hertz = compilation.target.memory.clock_hz;
    return fmt::format(
        "  Time   {:.3f} ms on the NPU ({:.0f} cycles at {:g} MHz, modelled by {}){}\n",
        cycles / hertz * 1e3, cycles, hertz / 1e6, compilation.estimate.model,
        compilation.bodies.empty() ? "" : ", with each subgraph run once");
}

std::string cpu_line(int64_t count) {
    return count == 0 ? "  CPU    no operators\n"
                      : fmt::format("  CPU    {} operator{}\n", count, count == 1 ? "" : "s");
}

std::string operator_label(const Graph& graph, OperatorId id) {
    return fmt::format("{} '{}'", reporting::on_one_line(graph.operators[id].type),
                       reporting::short_name(name_of(graph, id)));
}

std::string summary_of(const Compilation& compilation) {
    std::string text = fmt::format("{} for {} ({}, {}), pipeline {}\n", compilation.model_name,
                                   compilation.board, compilation.target.chip.name,
                                   name_of(compilation.target.memory.mode), compilation.pipeline);
    if (!compilation.program.steps.empty()) {
        text += memory_lines(compilation) + time_line(compilation);
    }
    text += cpu_line(reporting::cpu_operator_count(compilation)) + operator_lines(compilation);
    for (const std::string& advice : compilation.advice) {
        text += fmt::format("  Advice {}\n", advice);
    }
    return text;
}

} // namespace

std::string operator_lines(const Compilation& compilation) {
    const Graph& graph = compilation.graph;
    std::string text = reporting::fallback_lines(graph, compilation.workload.fallbacks);
    if (!compilation.workload.approximations.empty()) {
        text += "  Approximated on the NPU\n";
    }
    for (const auto& [source, bound, reason] : compilation.workload.approximations) {
        text += fmt::format("    {}: within {} of the reference; {}\n",
                            operator_label(graph, source), bound, reason);
    }
    for (const Compilation& body : compilation.bodies) {
        text += fmt::format("  In '{}': {:.0f} cycles on the NPU for each run\n{}",
                            reporting::short_name(body.graph.name), body.estimate.cycles,
                            operator_lines(body));
    }
    return text;
}

std::string summary(std::span<const Compilation> compilations) {
    std::string text;
    int64_t arena = 0;
    int64_t state = 0;
    for (const Compilation& each : compilations) {
        text += summary_of(each);
        arena = std::max(arena, each.program.arena_bytes);
        state = std::max(state, each.program.region_bytes[each.program.shared_region]);
    }
    return compilations.size() == 1
               ? text
               : text + fmt::format("Together they need {} of arena and {} of state\n",
                                    exact_size(arena), exact_size(state));
}

} // namespace carina::cli
