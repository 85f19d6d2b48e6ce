#include "pipeline/compile.hpp"

#include "graph/graph_check.hpp"
#include "pipeline/compiled_file.hpp"
#include "pipeline/resident.hpp"
#include "pipeline/schedule_file.hpp"
#include "pipeline/stages.hpp"
#include "reporting/layers.hpp"
#include "reporting/text.hpp"

#include <fmt/core.h>

namespace carina {
namespace {

using reporting::bytes_text;

Compilation compile_once(const ModelFile& model, const Pipeline& pipeline,
                         const CompileOptions& options) {
    if (!options.schedule) {
        return pipeline.resident ? compile_with_residents(model, pipeline, options)
                                 : run_stages(model, pipeline, options);
    }
    const ScheduleHeader header = read_header(*options.schedule);
    if ((header.resident_commands || header.resident_weights) && !pipeline.resident) {
        options.schedule->where.fail("this schedule has resident constants, which need --resident");
    }
    Compilation result = run_stages(model, pipeline.in_edition(header.edition), options,
                                    {header.resident_commands, header.resident_weights});
    const int64_t bytes = result.resident_bytes();
    if (pipeline.resident && bytes > pipeline.resident->size_bytes.value_or(bytes)) {
        throw BudgetError(fmt::format(
            "this schedule has {} resident bytes, which is more than --resident allows", bytes));
    }
    return result;
}

/// The runtime's share is known only once the file is made, so the budget follows it down.
Compilation within_arena(Compilation result, const ModelFile& model, Pipeline pipeline,
                         const CompileOptions& options) {
    constexpr int most_tries = 4;
    const int64_t most = pipeline.ceilings.arena_bytes.value_or(INT64_MAX);
    for (int attempt = 0;
         attempt < most_tries && !options.schedule && result.target.memory.sram() == Memory::Arena;
         ++attempt) {
        const int64_t excess = reporting::whole_arena_bytes(result) - most;
        if (excess <= 0 || excess >= result.sram_bytes()) {
            break;
        }
        pipeline.sram_budget_bytes = result.sram_bytes() - excess;
        try {
            result = compile_once(model, pipeline, options);
        } catch (const BudgetError& error) {
            pipeline.sram_budget_bytes = error.needed_bytes;
            return error.needed_bytes > 0 ? compile_once(model, pipeline, options) : result;
        }
    }
    return result;
}

/// The size goal may give up much time for its last few bytes.
void note_quicker_neighbour(Compilation& result, const ModelFile& model, Pipeline pipeline,
                            const CompileOptions& options) {
    constexpr int64_t kibibyte = 1024, little_bytes = 16 * kibibyte, little_parts = 4;
    auto& values = pipeline.scheduler.options.values;
    const auto goal =
        std::ranges::find(values, std::pair<std::string, OptionValue>("goal", std::string("size")));
    const LayerEstimate total = reporting::total_of(result.estimate);
    const double working = total.cycles_by_cause[index_of(Cause::Mac)] +
                           total.cycles_by_cause[index_of(Cause::OutputStage)];
    // Even work may be wasted on low stripes, but a schedule that mostly works cannot be halved.
    if (goal == values.end() || options.schedule || result.target.memory.sram() != Memory::Arena ||
        working >= 0.75 * total.cycles) {
        return;
    }
    goal->second = std::string("speed");
    const int64_t size = result.sram_bytes();
    const int64_t most = pipeline.sram_budget_bytes.value_or(INT64_MAX);
    std::optional<Compilation> found;
    for (int64_t more = std::max(little_bytes, size / little_parts); more >= kibibyte; more /= 4) {
        pipeline.sram_budget_bytes = std::min(round_up(size + more, kibibyte), most);
        Compilation other = compile_once(model, pipeline, {.share = options.share});
        if (2 * other.estimate.cycles > total.cycles ||
            (found && other.estimate.cycles > 1.25 * found->estimate.cycles)) {
            break;
        }
        found = std::move(other);
    }
    if (found) {
        const int64_t budget = std::min(round_up(found->sram_bytes(), kibibyte), most);
        result.graph.notes.push_back(fmt::format(
            "with {} more SRAM it would be {:.1f} times faster: compile with --pipeline speed "
            "--sram-budget {} (in Vela's flags, --optimise Performance --arena-cache-size {})",
            bytes_text(std::max<int64_t>(found->sram_bytes() - size, 0)),
            total.cycles / found->estimate.cycles, budget, budget));
    }
}

void check_ceilings(const Compilation& result, const Ceilings& most) {
    std::string broken;
    const auto check = [&](auto found, auto limit, const char* key, const std::string& what,
                           auto text) {
        if (limit && found > *limit) {
            broken +=
                fmt::format("\n  {} {}, and limits.{} is {}", what, text(found), key, text(*limit));
        }
    };
    const auto bytes = [](int64_t size) { return fmt::format("{} bytes", size); };
    check(result.estimate.cycles / result.target.memory.clock_hz, most.seconds, "time",
          "its modelled time on the NPU is",
          [](double seconds) { return fmt::format("{:.6g} ms", seconds * 1e3); });
    check(static_cast<int64_t>(result.file.size()), most.flash_bytes, "flash", "its file has",
          bytes);
    check(reporting::cpu_operator_count(result), most.cpu_operators, "cpu_operators",
          "its operators on the CPU number", [](int64_t count) { return std::to_string(count); });
    check(reporting::whole_arena_bytes(result), most.arena_bytes, "arena",
          "its arena, with the runtime's share, has", bytes);
    if (!broken.empty()) {
        throw BudgetError(fmt::format("'{}' is past its limits:{}",
                                      reporting::on_one_line(result.model_name), broken));
    }
}

void note_board_exceeded(Compilation& result, const Pipeline& pipeline) {
    const bool holds_file = result.target.memory.mode == MemoryMode::SramOnly;
    const int64_t needed = result.sram_bytes() + result.resident_bytes() +
                           (holds_file ? static_cast<int64_t>(result.file.size()) : 0);
    const int64_t size = pipeline.sram_size_bytes.value_or(needed);
    if (needed > size && !result.binary.calls.empty()) {
        result.graph.notes.push_back(fmt::format(
            "the model needs {} of SRAM{}, and the board {} has {}; --sram-budget sets a hard "
            "limit{}",
            bytes_text(needed),
            holds_file                    ? " with its file"
            : result.resident_bytes() > 0 ? " with its resident constants"
                                          : "",
            pipeline.board, bytes_text(size),
            holds_file || result.resident_bytes() > 0 ? " for the arena" : ""));
    }
}

} // namespace

ModelFile read_source_model(const std::string& path, const Pipeline& pipeline) {
    const Bytes bytes = read_file(path);
    return naming_file(path, [&] {
        ModelFile model = read_model(bytes, path, pipeline.catalogue, pipeline.input_shapes);
        if (is_compiled(model.graph, pipeline.catalogue)) {
            throw Error("this model is already compiled for an NPU; give the model that it was "
                        "compiled from");
        }
        verify_source(model.graph);
        return model;
    });
}

const std::vector<std::string>& stage_names() {
    static const std::vector<std::string> names{"source",   "graph",   "workload",
                                                "schedule", "program", "binary"};
    return names;
}

Compilation compile(const ModelFile& model, const Pipeline& pipeline,
                    const CompileOptions& options) {
    Compilation result = compile_once(model, pipeline, options);
    if (pipeline.ceilings.arena_bytes) {
        result = within_arena(std::move(result), model, pipeline, options);
    }
    check_ceilings(result, pipeline.ceilings);
    note_board_exceeded(result, pipeline);
    if (options.looks_further && !result.binary.calls.empty()) {
        note_quicker_neighbour(result, model, pipeline, options);
    }
    return result;
}

} // namespace carina
