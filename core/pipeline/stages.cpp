#include "pipeline/stages.hpp"

#include "graph/graph_check.hpp"
#include "host/log.hpp"
#include "host/names.hpp"
#include "pipeline/bodies.hpp"
#include "pipeline/estimate.hpp"
#include "pipeline/schedule_file.hpp"
#include "reporting/dump.hpp"
#include "reporting/layers.hpp"
#include "reporting/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace carina {
namespace {

Graph run_pass(const Choice& choice, const Target& target, Graph graph) {
    const auto ends = std::pair(graph.inputs.size(), graph.outputs.size());
    const auto pass = choice.make<Pass>(target);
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
    for (Fallback& fallback :
         floats&& graph.name.empty() ? std::span(fallbacks) : std::span<Fallback>()) {
        if (!graph.operators[fallback.source].callees.empty()) {
            continue;
        }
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

Target target_of(const Pipeline& pipeline, const ResidentChoice& residents) {
    Target target = pipeline.target();
    target.memory.resident_commands = residents.commands;
    target.memory.resident_weights = residents.everything;
    return target;
}

/// A body has no edges that the firmware sees, and no regions.
Pipeline for_bodies(Pipeline pipeline, std::optional<int64_t> budget_bytes) {
    std::erase_if(pipeline.passes,
                  [](const Choice& pass) { return pass.name() == "quantised-io"; });
    pipeline.memory.regions = {};
    pipeline.keep_inputs = false;
    pipeline.always_plan = true;
    pipeline.sram_budget_bytes = budget_bytes;
    return pipeline;
}

std::optional<Fallback> refuse_bodies(const Runtime& runtime) {
    if (runtime.places_subgraphs && runtime.shares_arena) {
        return std::nullopt;
    }
    return Fallback{
        {},
        fmt::format("The runtime {} follows the plan of the first subgraph alone", runtime.name),
        "If the board runs a current TFLite Micro, compile with --set runtime=tflite-micro"};
}

/// The stages that fill in one compilation's result.
class Driver {
public:
    Driver(const ModelFile& model, const Pipeline& pipeline, const CompileOptions& options,
           const ResidentChoice& residents)
        : model_(model), pipeline_(pipeline), options_(options), residents_(residents),
          source_format_(model.format.make<ModelFormat>()), output_(output_choice()),
          output_format_(output_.make<ModelFormat>()), result_{.model_name = model.name,
                                                               .board = pipeline.board,
                                                               .pipeline = pipeline.name,
                                                               .target =
                                                                   target_of(pipeline, residents),
                                                               .budget_bytes = budget_of(pipeline),
                                                               .cpu_alignment_bytes =
                                                                   pipeline.cpu_alignment_bytes,
                                                               .edition =
                                                                   pipeline.architecture.edition,
                                                               .format = output_.name()},
          components_(pipeline, result_.target) {
        require_regions(output_, *output_format_, result_.target.memory);
    }

    /// The bodies get so many bytes less than the budget.
    Compilation run(int64_t withheld_bytes) && {
        const Graph& source = model_.graph;
        rewrite(source);
        add_notes(pipeline_.notes);
        note_absent_types(pipeline_.architecture, source, result_.graph.notes);
        compile_bodies(withheld_bytes);
        const bool planned = plan(bodies_);
        std::move(bodies_).join(result_);
        if (planned) {
            finish(source);
        } else {
            leave_unchanged();
        }
        return std::move(result_);
    }

    Compilation run_as_body(const Bodies& others) && {
        rewrite(model_.graph);
        plan(others);
        result_.estimate = estimate(annotate(model_.graph, result_));
        return std::move(result_);
    }

private:
    void compile_bodies(int64_t withheld_bytes) {
        if (result_.graph.bodies.empty() || result_.edition < 3) {
            return;
        }
        if (!output_format_->has_cpu() || !pipeline_.runtime.has_cpu) {
            if (std::ranges::any_of(result_.graph.bodies,
                                    [](const Graph& body) { return !body.tensors.empty(); })) {
                add_notes({"without an interpreter, only the model's first signature is compiled"});
            }
            return;
        }
        const Pipeline pipeline = for_bodies(
            pipeline_,
            withheld_bytes == 0
                ? pipeline_.sram_budget_bytes
                : std::max<int64_t>(result_.budget_bytes.value_or(0) - withheld_bytes, 0));
        const Node* saved = options_.schedule ? options_.schedule->find("bodies") : nullptr;
        bodies_.compile(
            result_.graph, refuse_bodies(pipeline_.runtime),
            [&](const Graph& body, size_t position) {
                CompileOptions options;
                if (saved != nullptr && position < saved->items().size() &&
                    saved->items()[position].form == Node::Form::Map) {
                    options.schedule = saved->items()[position];
                }
                const auto within = [&](const Pipeline& limited) {
                    return Driver({body.name, body, model_.format}, limited, options, {})
                        .run_as_body(bodies_);
                };
                try {
                    return within(pipeline);
                } catch (const BudgetError& error) { // Its caller explains the whole peak.
                    return within(for_bodies(pipeline_, error.needed_bytes));
                }
            });
    }

    /// False if the runtime is to plan the model, since nothing in it is for the NPU.
    bool plan(const Bodies& bodies) {
        const Graph& source = model_.graph;
        bodies.reserve(result_.graph);
        const Planning planning{
            pipeline_,
            components_,
            result_.graph,
            result_.target,
            result_.budget_bytes,
            [&](const Workload& workload) { reached("workload", [&] { return print(workload); }); },
            residents_,
            options_.share};
        const std::optional<Node>& saved = options_.schedule;
        Candidate first = planning.lower(saved ? read_header(*saved).form : Form::Quick);
        require_cpu_for(first.lowering.workload);
        if (std::ranges::none_of(first.lowering.workload.tasks, &Task::on_npu)) {
            if (output_.name() != model_.format.name() || !pipeline_.runtime.has_cpu) {
                throw Error("nothing in this model runs on the NPU");
            }
            name_missing_quantisation(result_.graph, first.lowering.workload.fallbacks);
            if (!pipeline_.always_plan && !bodies.use_the_npu()) {
                result_.workload = std::move(first.lowering.workload);
                result_.binary.model = source;
                return false;
            }
        }
        adopt(saved ? planning.replay(std::move(first), *saved, source)
                    : planning.search(std::move(first)));
        encode_and_check();
        return true;
    }

    void leave_unchanged() {
        add_notes({"nothing in this model runs on the NPU, so it is written unchanged"});
        result_.file = model_.graph.source;
        result_.estimate.model = pipeline_.judge.name();
        if (pipeline_.keep_inputs) {
            add_notes({"memory.keep_inputs has no effect without memory.always_plan, because the "
                       "runtime plans such a model"});
        }
        add_runtime_needs();
    }

    [[nodiscard]] Choice output_choice() const {
        const std::string usual = source_format_->output_format();
        return pipeline_.output_format ? *pipeline_.output_format
               : usual.empty()         ? model_.format
                                       : pipeline_.find(Kind::Format, usual);
    }

    void require_cpu_for(const Workload& workload) const {
        const bool formats_allow = source_format_->has_cpu() && output_format_->has_cpu();
        if (workload.fallbacks.empty() || (formats_allow && pipeline_.runtime.has_cpu)) {
            return;
        }
        const auto& [id, reason, remedy] = workload.fallbacks.front();
        const Operator& op = result_.graph.operators[id];
        std::string text = fmt::format(
            "{} '{}'{} cannot run on the {}, and {} has no CPU to leave it to{}\n  {}\n  Remedy: "
            "{}",
            op.type, reporting::short_name(name_of(result_.graph, id)),
            op.location.empty() ? "" : ", " + op.location + ",", result_.target.chip.family,
            formats_allow
                ? "firmware that calls the driver alone"
                : "the format " + (source_format_->has_cpu() ? output_ : model_.format).name(),
            workload.fallbacks.size() > 1
                ? fmt::format(" (nor {} more)", workload.fallbacks.size() - 1)
                : "",
            reason, remedy);
        if (workload.fallbacks.size() > 1) {
            text += "\nAll that stand in the way:\n" +
                    reporting::fallback_lines(result_.graph, workload.fallbacks);
            text.pop_back();
        }
        throw Error(text);
    }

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
        for (const std::string& name : source_format_->passes()) {
            Choice pass = pipeline_.find(Kind::Pass, name);
            pass.edition = result_.edition;
            result_.graph = run_pass(pass, result_.target, std::move(result_.graph));
        }
        for (const Choice& pass : pipeline_.passes) {
            result_.graph = run_pass(pass, result_.target, std::move(result_.graph));
        }
        output_.guard("preparing the graph", [&] { output_format_->prepare(result_.graph); });
        reached("graph", [&] { return print(result_.graph); });
    }

    void adopt(Candidate candidate) {
        if (!candidate.plan.over_budget.empty()) {
            throw BudgetError(options_.schedule
                                  ? candidate.plan.over_budget
                                  : fmt::format("{}\n(scheduled by {})", candidate.plan.over_budget,
                                                pipeline_.scheduler.description()),
                              candidate.plan.sram_bytes);
        }
        add_notes(candidate.lowering.notes);
        result_.form = candidate.form;
        result_.workload = std::move(candidate.lowering.workload);
        result_.schedule = std::move(candidate.plan.schedule);
        result_.program = std::move(candidate.plan.program);
        reached("schedule", [&] { return schedule_text(result_, model_.graph); });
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

    [[nodiscard]] Estimate estimate(const Annotations& annotations) const {
        return make_estimate(pipeline_.judge, result_.target,
                             components_.traces(result_.binary.calls), annotations);
    }

    void finish(const Graph& source) {
        Annotations annotations = annotate(source, result_);
        annotations.own_figures = pipeline_.own_figures;
        annotations.kept_inputs = pipeline_.keep_inputs;
        result_.estimate = estimate(annotations);
        write_annotations(annotations, result_.binary.model);
        result_.file =
            output_.guard("writing the model", [&] { return output_format_->write(result_); });
        add_runtime_needs();
        note_regions();
        log::debug("made the file");
    }

    void add_runtime_needs() {
        if (!pipeline_.runtime.has_cpu) {
            return;
        }
        result_.runtime_needs =
            output_.guard("sizing the runtime", [&] { return output_format_->needs(result_); });
        if (pipeline_.runtime.shares_arena) {
            add_notes(result_.runtime_needs.warnings);
        }
    }

    void note_regions() {
        const MemorySystem& memory = result_.target.memory;
        for (const BufferId id : result_.workload.buffers.ids()) {
            const Buffer& buffer = result_.workload.buffers[id];
            const bool is_input = buffer.role == BufferRole::Input;
            const int region = memory.region_for(is_input ? RegionUse::Inputs : RegionUse::Outputs);
            if ((is_input || buffer.role == BufferRole::Output) && region != 0 &&
                result_.program.buffers[id].region != region) {
                add_notes({fmt::format(
                    "the {} '{}' stays in the arena, because an operator on the CPU uses it{}",
                    is_input ? "input" : "output", reporting::short_name(buffer.name),
                    buffer.type == DataType::Float32
                        ? "; --quantised-io drops the conversions from and to float"
                        : "")});
            }
        }
    }

    const ModelFile& model_;
    const Pipeline& pipeline_;
    const CompileOptions& options_;
    const ResidentChoice& residents_;
    std::unique_ptr<ModelFormat> source_format_;
    Choice output_;
    std::unique_ptr<ModelFormat> output_format_;
    Compilation result_;
    Components components_;
    Bodies bodies_;
};

} // namespace

Compilation run_stages(const ModelFile& model, const Pipeline& pipeline,
                       const CompileOptions& options, const ResidentChoice& residents) {
    // What a caller holds while a body runs is known only once the body is compiled.
    constexpr int most_tries = 4;
    int64_t withheld_bytes = 0;
    for (int attempt = 1;; ++attempt) {
        try {
            return Driver(model, pipeline, options, residents).run(withheld_bytes);
        } catch (const BudgetError& error) {
            const int64_t excess = error.needed_bytes - budget_of(pipeline).value_or(INT64_MAX);
            if (model.graph.bodies.empty() || options.schedule || excess <= 0 ||
                attempt == most_tries) {
                throw;
            }
            withheld_bytes =
                attempt + 1 < most_tries ? 2 * withheld_bytes + excess : error.needed_bytes;
        }
    }
}

} // namespace carina
