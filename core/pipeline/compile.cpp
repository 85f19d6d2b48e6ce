#include "pipeline/compile.hpp"

#include "graph/graph_check.hpp"
#include "host/log.hpp"
#include "host/names.hpp"
#include "pipeline/compiled_file.hpp"
#include "pipeline/estimate.hpp"
#include "pipeline/planning.hpp"
#include "pipeline/schedule_file.hpp"
#include "reporting/text.hpp"
#include "tflite/micro/micro.hpp"
#include "tflite/tflite.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace carina {
namespace {

Graph run_pass(const Choice& choice, Graph graph) {
    const auto ends = std::pair(graph.inputs.size(), graph.outputs.size());
    const auto pass = choice.make<Pass>();
    Graph result = choice.guard("rewriting the graph", [&] { return pass->run(std::move(graph)); });
    choice.hold_to_rules([&] {
        verify_graph(result);
        if (ends != std::pair(result.inputs.size(), result.outputs.size())) {
            throw Error("a pass must keep the number of the model's inputs and outputs");
        }
    });
    return result;
}

/// An absent type is no error, since one pipeline may serve many models, but it may be misspelt.
void note_absent_types(const Choice& choice, const Graph& source, std::vector<std::string>& notes) {
    std::vector<std::string> types;
    for (const Operator& op : source.operators) {
        types.push_back(op.type);
    }
    for (const OptionSpec& spec : choice.component->options) {
        if (!spec.names_operators) {
            continue;
        }
        for (const std::string& name : choice.options.list(spec.name)) {
            const bool capitals =
                std::ranges::none_of(name, [](char c) { return c >= 'a' && c <= 'z'; });
            if (capitals && std::ranges::count(types, name) == 0 &&
                std::ranges::count(source.tensors, name, &Tensor::name) == 0) {
                notes.push_back(fmt::format("{}: the model has no operator '{}'{}", spec.name, name,
                                            suggest(name, types)));
            }
        }
    }
}

/// Where no activation is quantised, that is the one reason why every operator stays on the CPU.
void name_missing_quantisation(const Graph& graph, std::vector<Fallback>& fallbacks) {
    bool weights = false;
    bool floats = false;
    for (const Tensor& tensor : graph.tensors) {
        const bool quantised = !tensor.quantisation.scales.empty() && tensor.elements() > 0;
        if (quantised && !tensor.constant()) {
            return;
        }
        weights = weights || quantised || tensor.type == DataType::Float16;
        floats = floats || (tensor.type == DataType::Float32 && !tensor.constant());
    }
    for (Fallback& fallback : floats ? std::span(fallbacks) : std::span<Fallback>()) {
        fallback.reason = weights ? "Only the model's weights are quantised, and no activations: "
                                    "the converter was given no representative dataset"
                                  : "The model is not quantised: its activations are float32";
        fallback.remedy = "Quantise the model to int8: set the converter's optimizations and its "
                          "representative_dataset, and convert again";
    }
}

std::optional<int64_t> budget_of(const Pipeline& pipeline) {
    const bool dedicated = pipeline.memory.mode == MemoryMode::DedicatedSram;
    return dedicated && !pipeline.sram_budget_bytes ? pipeline.sram_size_bytes
                                                    : pipeline.sram_budget_bytes;
}

/// The stages that fill in one compilation's result.
class Driver {
public:
    Driver(const Pipeline& pipeline, const CompileOptions& options)
        : pipeline_(pipeline),
          options_(options), result_{.board = pipeline.board,
                                     .pipeline = pipeline.name,
                                     .target = pipeline.target(),
                                     .budget_bytes = budget_of(pipeline),
                                     .cpu_alignment_bytes = pipeline.cpu_alignment_bytes,
                                     .edition = pipeline.architecture.edition},
          components_(pipeline, result_.target) {}

    Compilation run(const SourceModel& model) && {
        result_.model_name = model.name;
        rewrite(model.graph);
        add_notes(pipeline_.notes);
        note_absent_types(pipeline_.architecture, model.graph, result_.graph.notes);
        const Planning planning{pipeline_,
                                components_,
                                result_.graph,
                                result_.target,
                                result_.budget_bytes,
                                [&](const Workload& workload) {
                                    reached("workload", [&] { return print(workload); });
                                }};
        const std::optional<Node>& saved = options_.schedule;
        Candidate first = planning.lower(saved ? read_header(*saved).form : Form::Quick);
        if (std::ranges::none_of(first.lowering.workload.tasks, &Task::on_npu)) {
            result_.graph.notes.emplace_back(
                "nothing in this model runs on the NPU, so it is written unchanged");
            result_.workload = std::move(first.lowering.workload);
            name_missing_quantisation(result_.graph, result_.workload.fallbacks);
            result_.binary.model = model.graph;
            result_.file = model.graph.source;
            result_.estimate.model = pipeline_.judge.name();
            if (pipeline_.keep_inputs) {
                result_.graph.notes.emplace_back(
                    "memory.keep_inputs has no effect, because the runtime plans such a model");
            }
            add_runtime_needs();
            return std::move(result_);
        }
        adopt(saved ? planning.replay(std::move(first), *saved, model.graph)
                    : planning.search(std::move(first)),
              model.graph);
        encode_and_check();
        finish(model.graph);
        return std::move(result_);
    }

private:
    template <class Print> void reached(const std::string& stage, Print&& text) const {
        log::debug("made the " + stage);
        if (std::ranges::count(options_.dump_stages, stage) > 0) {
            options_.dump(stage, text());
        }
    }

    void add_notes(const std::vector<std::string>& notes) {
        result_.graph.notes.insert(result_.graph.notes.end(), notes.begin(), notes.end());
    }

    void rewrite(const Graph& source) {
        reached("source", [&] { return print(source); });
        result_.graph = source;
        for (const Choice& pass : pipeline_.passes) {
            result_.graph = run_pass(pass, std::move(result_.graph));
        }
        micro::mark_borrowers(result_.graph);
        reached("graph", [&] { return print(result_.graph); });
    }

    void adopt(Candidate candidate, const Graph& source) {
        if (!candidate.plan.over_budget.empty()) {
            throw BudgetError(options_.schedule
                                  ? candidate.plan.over_budget
                                  : fmt::format("{}\n(scheduled by {})", candidate.plan.over_budget,
                                                pipeline_.scheduler.description()));
        }
        add_notes(candidate.lowering.notes);
        result_.form = candidate.form;
        result_.workload = std::move(candidate.lowering.workload);
        result_.schedule = std::move(candidate.plan.schedule);
        result_.program = std::move(candidate.plan.program);
        reached("schedule", [&] { return schedule_text(result_, source); });
        reached("program", [&] { return print(result_.workload, result_.program); });
    }

    void encode_and_check() {
        result_.binary = components_.encode(result_.graph, result_.workload, result_.program);
        const std::vector<Call>& calls = result_.binary.calls;
        reached("binary", [&] {
            std::string text;
            for (const Call& call : calls) {
                text += components_.disassemble(call);
            }
            return text;
        });
        components_.check(calls);
    }

    void finish(const Graph& source) {
        Annotations annotations = annotate(source, result_);
        annotations.own_figures = pipeline_.own_figures;
        annotations.kept_inputs = pipeline_.keep_inputs;
        result_.estimate = make_estimate(pipeline_.judge, result_.target,
                                         components_.traces(result_.binary.calls), annotations);
        write_annotations(annotations, result_.binary.model);
        result_.file = write_tflite(result_.binary.model);
        add_runtime_needs();
        note_board_exceeded();
        log::debug("made the file");
    }

    void add_runtime_needs() {
        result_.runtime_needs = micro::needs_of(result_.file, pipeline_.runtime);
        if (pipeline_.runtime.shares_arena) {
            add_notes(result_.runtime_needs.warnings);
        }
    }

    void note_board_exceeded() {
        const bool holds_file = result_.target.memory.mode == MemoryMode::SramOnly;
        const int64_t needed =
            result_.sram_bytes() + (holds_file ? static_cast<int64_t>(result_.file.size()) : 0);
        const int64_t size = pipeline_.sram_size_bytes.value_or(needed);
        if (needed > size) {
            result_.graph.notes.push_back(fmt::format(
                "the model needs {} of SRAM{}, and the board {} has {}; --sram-budget sets a hard "
                "limit{}",
                reporting::bytes_text(needed), holds_file ? " with its file" : "", pipeline_.board,
                reporting::bytes_text(size), holds_file ? " for the arena" : ""));
        }
    }

    const Pipeline& pipeline_;
    const CompileOptions& options_;
    Compilation result_;
    Components components_;
};

} // namespace

SourceModel read_source_model(const std::string& path, const Pipeline& pipeline) {
    const Bytes bytes = read_file(path);
    try {
        Graph graph = read_tflite(bytes, pipeline.input_shapes);
        if (is_compiled(graph, pipeline.catalogue)) {
            throw Error("this model is already compiled for an NPU; give the model that it was "
                        "compiled from");
        }
        require_fixed_inputs(graph);
        verify_graph(graph);
        return {std::filesystem::path(path).stem(), std::move(graph)};
    } catch (const PluginError&) {
        throw;
    } catch (const Error& error) {
        throw Error(fmt::format("{}: {}", path, error.what()));
    }
}

const std::vector<std::string>& stage_names() {
    static const std::vector<std::string> names{"source",   "graph",   "workload",
                                                "schedule", "program", "binary"};
    return names;
}

Compilation compile(const SourceModel& model, const Pipeline& pipeline,
                    const CompileOptions& options) {
    const int edition = options.schedule ? read_header(*options.schedule).edition : newest_edition;
    return Driver(pipeline.in_edition(edition), options).run(model);
}

std::vector<FileToWrite> run_export(const Compilation& compilation, const Pipeline& pipeline,
                                    const Export& request) {
    const auto exporter = request.exporter.make<Exporter>(compilation.target);
    const auto simulator =
        pipeline.find(Kind::Simulator, compilation.target.chip.family).make<Simulator>();
    std::vector<FileToWrite> files;
    for (const OutputFile& file : request.exporter.guard(
             "exporting", [&] { return exporter->run(compilation, *simulator); })) {
        files.push_back({file.name.empty()
                             ? request.output
                             : (std::filesystem::path(request.output) / file.name).string(),
                         file.contents});
    }
    return files;
}

} // namespace carina
