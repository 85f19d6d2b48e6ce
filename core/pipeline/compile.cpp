#include "pipeline/compile.hpp"

#include "graph/graph_check.hpp"
#include "host/log.hpp"
#include "pipeline/compiled_file.hpp"
#include "pipeline/estimate.hpp"
#include "pipeline/schedule_file.hpp"
#include "plan/plan.hpp"
#include "reporting/text.hpp"
#include "tflite/tflite.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace carina {
namespace {

/// Runs a check of the host's on what a component has made.
template <class Check> void hold_to_rules(const Choice& maker, Check&& check) {
    try {
        check();
    } catch (const Error& error) {
        throw PluginError(fmt::format("{} broke a rule: {}", maker.description(), error.what()));
    }
}

Graph run_pass(const Choice& choice, Graph graph) {
    const auto ends = std::pair(graph.inputs.size(), graph.outputs.size());
    const auto pass = choice.make<Pass>();
    Graph result = choice.guard("rewriting the graph", [&] { return pass->run(std::move(graph)); });
    hold_to_rules(choice, [&] {
        verify_graph(result);
        if (ends != std::pair(result.inputs.size(), result.outputs.size())) {
            throw Error("a pass must keep the number of the model's inputs and outputs");
        }
    });
    return result;
}

std::optional<int64_t> budget_of(const Pipeline& pipeline) {
    const bool dedicated = pipeline.memory.mode == MemoryMode::DedicatedSram;
    return dedicated && !pipeline.sram_budget_bytes ? pipeline.sram_size_bytes
                                                    : pipeline.sram_budget_bytes;
}

/// One lowering of the model, and what its scheduling gave.
struct Candidate {
    Form form = Form::Quick;
    Lowering lowering;
    Plan plan;
};

/// One compilation's components, and the stages that fill in its result.
class Driver {
public:
    Driver(const Pipeline& pipeline, const CompileOptions& options)
        : pipeline_(pipeline), options_(options), result_{.board = pipeline.board,
                                                          .pipeline = pipeline.name,
                                                          .target = pipeline.target(),
                                                          .budget_bytes = budget_of(pipeline)},
          architecture_(pipeline.architecture.make<Architecture>(result_.target)),
          guide_(make_performance_model(pipeline.guide, result_.target)),
          judge_(make_performance_model(pipeline.judge, result_.target)),
          encoder_(pipeline.encoder.make<Encoder>(result_.target)),
          decoder_(pipeline.find(Kind::Decoder, result_.target.chip.family).make<Decoder>()) {
        if (!guide_->can_guide()) {
            throw Error(fmt::format("{} only judges whole calls, so it cannot guide a search; "
                                    "name it as performance.judge, and another as the guide",
                                    pipeline.guide.description()));
        }
    }

    Compilation run(const SourceModel& model) && {
        result_.model_name = model.name;
        rewrite(model.graph);
        Candidate first = lower(options_.schedule ? read_form(*options_.schedule) : Form::Quick);
        if (std::ranges::none_of(first.lowering.workload.tasks, &Task::on_npu)) {
            result_.graph.notes.emplace_back(
                "nothing in this model runs on the NPU, so it is written unchanged");
            result_.workload = std::move(first.lowering.workload);
            result_.binary.model = model.graph;
            result_.file = model.graph.source;
            result_.estimate.model = pipeline_.judge.name();
            return std::move(result_);
        }
        adopt(options_.schedule ? replay(std::move(first), *options_.schedule)
                                : search(std::move(first)));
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

    void rewrite(const Graph& source) {
        reached("source", [&] { return print(source); });
        result_.graph = source;
        for (const Choice& pass : pipeline_.passes) {
            result_.graph = run_pass(pass, std::move(result_.graph));
        }
        reached("graph", [&] { return print(result_.graph); });
    }

    [[nodiscard]] Candidate lower(Form form) const {
        Candidate candidate{form, pipeline_.architecture.guard("lowering the graph", [&] {
                                return architecture_->lower(result_.graph, form);
                            })};
        hold_to_rules(pipeline_.architecture,
                      [&] { verify_workload(candidate.lowering.workload); });
        reached("workload", [&] { return print(candidate.lowering.workload); });
        return candidate;
    }

    [[nodiscard]] Binary encode(const Workload& workload, const Program& program) const {
        return pipeline_.encoder.guard(
            "encoding", [&] { return encoder_->encode(result_.graph, workload, program); });
    }

    [[nodiscard]] double judge(const Workload& workload, const Program& program) const {
        double cycles = 0;
        for (const Call& call : encode(workload, program).calls) {
            cycles += judge_->time(decoder_->trace(call)).cycles;
        }
        return cycles;
    }

    [[nodiscard]] PlanInputs inputs_for(const Workload& workload) const {
        return {workload,
                *architecture_,
                *guide_,
                [this, &workload](const Program& program) { return judge(workload, program); },
                result_.target,
                {result_.budget_bytes, pipeline_.keep_inputs, pipeline_.cpu_alignment_bytes,
                 pipeline_.sram_size_bytes}};
    }

    [[nodiscard]] Candidate replay(Candidate candidate, const Node& saved) const {
        const Workload& workload = candidate.lowering.workload;
        const Schedule schedule = read_schedule(saved, workload);
        try {
            candidate.plan = make_plan(inputs_for(workload), schedule);
        } catch (const ScheduleError& error) {
            throw Error(fmt::format("{}: the schedule breaks a rule: {}", *saved.where.source,
                                    error.what()));
        }
        return candidate;
    }

    /// The lean lowering gets a turn if SRAM is the goal, or is limited.
    [[nodiscard]] Candidate search(Candidate quick) const {
        const auto scheduler = pipeline_.scheduler.make<Scheduler>(result_.target);
        const auto schedule = [&](Candidate& candidate) {
            candidate.plan = pipeline_.scheduler.guard("scheduling", [&] {
                return make_plan(inputs_for(candidate.lowering.workload), *scheduler);
            });
        };
        schedule(quick);
        const int64_t room =
            result_.budget_bytes.value_or(pipeline_.sram_size_bytes.value_or(INT64_MAX));
        const bool for_size = scheduler->minimises_memory();
        if (!quick.lowering.depends_on_form ||
            !(for_size || pipeline_.sram_budget_bytes || quick.plan.sram_bytes > room)) {
            return quick;
        }
        Candidate lean = lower(Form::Lean);
        schedule(lean);
        // Each has had its 1% of tolerance already, so the goal's own measure decides.
        const auto rank = [&](const Candidate& candidate) {
            const int64_t size = candidate.plan.sram_bytes;
            return std::pair(for_size ? size : std::max(size, room),
                             judge(candidate.lowering.workload, candidate.plan.program));
        };
        return std::move(rank(quick) <= rank(lean) ? quick : lean);
    }

    void adopt(Candidate candidate) {
        if (!candidate.plan.over_budget.empty()) {
            throw BudgetError(options_.schedule
                                  ? candidate.plan.over_budget
                                  : fmt::format("{}\n(scheduled by {})", candidate.plan.over_budget,
                                                pipeline_.scheduler.description()));
        }
        result_.form = candidate.form;
        result_.workload = std::move(candidate.lowering.workload);
        result_.schedule = std::move(candidate.plan.schedule);
        result_.program = std::move(candidate.plan.program);
        reached("schedule", [&] { return schedule_text(result_); });
        reached("program", [&] { return print(result_.workload, result_.program); });
    }

    void encode_and_check() {
        result_.binary = encode(result_.workload, result_.program);
        const std::vector<Call>& calls = result_.binary.calls;
        reached("binary", [&] {
            std::string text;
            for (const Call& call : calls) {
                text += decoder_->disassemble(call, false);
            }
            return text;
        });
        hold_to_rules(pipeline_.encoder, [&] {
            for (size_t i = 0; i < calls.size(); ++i) {
                const std::vector<Finding> findings = decoder_->check(calls[i], false);
                if (!findings.empty()) {
                    throw Error(fmt::format("{} at byte {} of call {}: {} ({} in all)",
                                            findings[0].rule, findings[0].offset, i,
                                            findings[0].message, findings.size()));
                }
            }
        });
    }

    void finish(const Graph& source) {
        const Annotations annotations = annotate(source, result_);
        result_.estimate = make_estimate(pipeline_.judge, result_.target,
                                         traces_of(*decoder_, result_.binary.calls), annotations);
        write_annotations(annotations, result_.binary.model);
        result_.file = write_tflite(result_.binary.model);
        if (pipeline_.sram_size_bytes && sram_bytes(result_) > *pipeline_.sram_size_bytes) {
            result_.graph.notes.push_back(
                fmt::format("the model needs {} of SRAM, and the board {} has {}; a budget of that "
                            "size makes it a hard limit",
                            reporting::bytes_text(sram_bytes(result_)), pipeline_.board,
                            reporting::bytes_text(*pipeline_.sram_size_bytes)));
        }
        log::debug("made the file");
    }

    const Pipeline& pipeline_;
    const CompileOptions& options_;
    Compilation result_;
    std::unique_ptr<Architecture> architecture_;
    std::unique_ptr<PerformanceModel> guide_, judge_;
    std::unique_ptr<Encoder> encoder_;
    std::unique_ptr<Decoder> decoder_;
};

} // namespace

SourceModel read_source_model(const std::string& path, const Catalogue& catalogue) {
    const Bytes bytes = read_file(path);
    try {
        Graph graph = read_tflite(bytes);
        if (is_compiled(graph, catalogue)) {
            throw Error("this model is already compiled for an NPU; give the model that it was "
                        "compiled from");
        }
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
    return Driver(pipeline, options).run(model);
}

int64_t sram_bytes(const Compilation& compilation) {
    return compilation.target.memory.sram() == Memory::Cache ? compilation.program.cache_bytes
                                                             : compilation.program.arena_bytes;
}

std::vector<FileToWrite> run_export(const Compilation& compilation, const Pipeline& pipeline,
                                    const Export& request) {
    const auto exporter = request.exporter.make<Exporter>(compilation.target);
    const auto simulator =
        pipeline.find(Kind::Simulator, compilation.target.chip.family).make<Simulator>();
    std::vector<FileToWrite> files;
    for (const OutputFile& file : request.exporter.guard(
             "exporting", [&] { return exporter->run(compilation, *simulator); })) {
        files.push_back(
            {file.name.empty() ? request.output : request.output + "/" + file.name, file.contents});
    }
    return files;
}

} // namespace carina
