#include "cli/summary.hpp"

#include "reporting/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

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
    return text + fmt::format("\n  Flash  {}, of which {} are the NPU's constants{}\n",
                              reporting::bytes_text(static_cast<int64_t>(compilation.file.size())),
                              reporting::bytes_text(program.constant_bytes),
                              mode == MemoryMode::SramOnly ? "; in this mode it lies in SRAM" : "");
}

std::string time_line(const Compilation& compilation) {
    const double cycles = compilation.estimate.cycles, hertz = compilation.target.memory.clock_hz;
    return fmt::format(
        "  Time   {:.3f} ms on the NPU ({:.0f} cycles at {:g} MHz, modelled by {})\n",
        cycles / hertz * 1e3, cycles, hertz / 1e6, compilation.estimate.model);
}

std::string cpu_line(size_t count) {
    return count == 0 ? "  CPU    no operators\n"
                      : fmt::format("  CPU    {} operator{}\n", count, count == 1 ? "" : "s");
}

std::string operator_label(const Graph& graph, OperatorId id) {
    return fmt::format("{} '{}'", reporting::on_one_line(graph.operators[id].type),
                       reporting::short_name(name_of(graph, id)));
}

/// "3 x ADD, MUL, from 'name' on", for operators that have one reason.
std::string group_label(const Graph& graph, std::span<const Fallback> group) {
    if (group.size() == 1) {
        return operator_label(graph, group[0].source);
    }
    std::map<std::string, int> counts;
    for (const Fallback& fallback : group) {
        ++counts[reporting::on_one_line(graph.operators[fallback.source].type)];
    }
    std::string text;
    for (const auto& [type, count] : counts) {
        text += count > 1 ? fmt::format("{} x {}, ", count, type) : type + ", ";
    }
    return fmt::format("{}from '{}' on", text,
                       reporting::short_name(name_of(graph, group[0].source)));
}

} // namespace

std::string operator_lines(const Compilation& compilation) {
    const Graph& graph = compilation.graph;
    std::string text;
    std::vector<Fallback> left = compilation.workload.fallbacks;
    for (auto first = left.begin(); first != left.end();) {
        const auto [source, reason, remedy] = *first;
        const auto end =
            std::stable_partition(first, left.end(), [&, same = *first](const Fallback& other) {
                return other.reason == same.reason && other.remedy == same.remedy;
            });
        text += fmt::format("    {}: {}\n", group_label(graph, {first, end}), reason);
        first = end;
        text += remedy.empty() ? "" : fmt::format("      Remedy: {}\n", remedy);
    }
    if (!compilation.workload.approximations.empty()) {
        text += "  Approximated on the NPU\n";
    }
    for (const auto& [source, bound, reason] : compilation.workload.approximations) {
        text += fmt::format("    {}: within {} of the reference; {}\n",
                            operator_label(graph, source), bound, reason);
    }
    return text;
}

std::string summary(const Compilation& compilation) {
    std::string text = fmt::format("{} for {} ({}, {}), pipeline {}\n", compilation.model_name,
                                   compilation.board, compilation.target.chip.name,
                                   name_of(compilation.target.memory.mode), compilation.pipeline);
    if (!compilation.binary.calls.empty()) {
        text += memory_lines(compilation) + time_line(compilation);
    }
    return text + cpu_line(compilation.workload.fallbacks.size()) + operator_lines(compilation);
}

} // namespace carina::cli
