// One component of each kind, written in the ways that a later SDK could break: it overrides only
// what it must, fills structures by position, unpacks them, and has plain names of its own.
#include <carina/architecture.hpp>
#include <carina/binary.hpp>
#include <carina/byte_range.hpp>
#include <carina/error.hpp>
#include <carina/exporter.hpp>
#include <carina/inference.hpp>
#include <carina/overlap.hpp>
#include <carina/plugin.hpp>
#include <carina/scheduler.hpp>
#include <carina/shapes.hpp>

#include <dlfcn.h>

using namespace carina;

namespace {

struct Model {};
struct Format {};
struct Region {};
struct Runtime {};
struct Feature {};
struct Timeline {};
struct Rule {};
struct Limits {};
struct Strip {};
struct Body {};
[[maybe_unused]] const std::tuple<Model, Format, Region, Runtime, Feature, Timeline, Rule, Limits,
                                  Strip, Body>
    own_names;

/// The shipped chip's component of that kind, with its default options.
template <class Interface> std::unique_ptr<Interface> shipped(const Target& target) {
    void* entry = dlsym(dlopen(SHIPPED_CHIP, RTLD_NOW), "carina_plugin");
    Registry registry;
    reinterpret_cast<const PluginDescriptor* (*)()>(entry)()->register_components(registry);
    for (const Component& component : registry.components) {
        if (const auto* make = std::get_if<Factory<Interface>>(&component.make)) {
            Options options;
            for (const OptionSpec& spec : component.options) {
                options.values.emplace_back(spec.name, spec.default_value);
            }
            return (*make)({options, target});
        }
    }
    throw Error("the shipped plugin has no such component");
}

struct NotingPass : Pass {
    [[nodiscard]] Graph run(Graph graph) const override {
        for (const OperatorId id : graph.operators.ids()) {
            if (const auto shapes = output_shapes(graph, graph.operators[id])) {
                graph.notes.push_back(name_of(graph, id) + " is " + to_text(shapes->front()));
            }
        }
        return graph;
    }
};

class BorrowedArchitecture : public Architecture {
public:
    explicit BorrowedArchitecture(const Settings& settings)
        : inner_(shipped<Architecture>(settings.target)) {}

    [[nodiscard]] Chip chip() const override { return inner_->chip(); }
    [[nodiscard]] Lowering lower(const Graph& graph, Form form) const override {
        const Lowering lowering = inner_->lower(graph, form);
        return {lowering.workload, lowering.depends_on_form};
    }
    [[nodiscard]] std::string operator_manual() const override { return {}; }
    void describe(const Task& task, Job& job) const override { inner_->describe(task, job); }
    [[nodiscard]] std::vector<Block> blocks(const Job& job) const override {
        return inner_->blocks(job);
    }
    [[nodiscard]] std::string refuse_block(const Job& job) const override {
        return inner_->refuse_block(job);
    }
    [[nodiscard]] std::vector<ConstantNeed> constants(const Workload& workload, TaskId task,
                                                      const Block& block,
                                                      Range channels) const override {
        return inner_->constants(workload, task, block, channels);
    }
    [[nodiscard]] Packed pack(const Workload& workload, TaskId task, const Block& block,
                              Range channels, ConstantRole role) const override {
        return inner_->pack(workload, task, block, channels, role);
    }

private:
    std::unique_ptr<Architecture> inner_;
};

class BorrowedEncoder : public Encoder {
public:
    explicit BorrowedEncoder(const Settings& settings)
        : inner_(shipped<Encoder>(settings.target)) {}

    [[nodiscard]] Binary encode(const Graph& graph, const Workload& workload,
                                const Program& program) const override {
        return inner_->encode(graph, workload, program);
    }

private:
    std::unique_ptr<Encoder> inner_;
};

struct SilentDecoder : Decoder {
    [[nodiscard]] std::optional<Chip> identify(const Bytes&) const override { return {}; }
    [[nodiscard]] std::vector<Call> calls(const Graph&) const override { return {}; }
    [[nodiscard]] std::string disassemble(const Call&, bool) const override { return {}; }
    [[nodiscard]] std::vector<Finding> check(const Call&, bool) const override {
        return {{0, "silent", "nothing is known", true}};
    }
    [[nodiscard]] Trace trace(const Call&) const override { return {{Wait{true, 0}, 4}}; }
};

struct IdleSimulator : Simulator {
    void run(const Call&, std::span<uint8_t>) const override {}
};

struct CountingModel : PerformanceModel {
    [[nodiscard]] Cost cost(const Job& job) const override {
        const auto [height, width, depth, order] = job.block;
        const double lanes = is_elementwise(job.kind) || !has_weights(job.kind) ? 8 : 64;
        return {static_cast<double>(useful_operations(job)) / lanes + height + width + depth +
                    order,
                Cause::Mac,
                {1, 1}};
    }
    [[nodiscard]] Cost cost(const Transfer& transfer) const override {
        const auto bytes = static_cast<double>(transfer.size_bytes);
        return {bytes, Cause::TransferWait, {0, bytes}};
    }
    [[nodiscard]] Timing time(const Trace& trace) const override {
        return time_with_overlap(*this, trace, {1, 1, 0.5, 16, 8});
    }
};

/// A Problem of the plugin's own, as a search might keep to count its questions.
class Relay : public Problem {
public:
    explicit Relay(Problem& inner) : inner_(inner) {}

    [[nodiscard]] const Workload& workload() const override { return inner_.workload(); }
    [[nodiscard]] const Target& target() const override { return inner_.target(); }
    [[nodiscard]] std::optional<int64_t> budget_bytes() const override {
        return inner_.budget_bytes();
    }
    [[nodiscard]] Schedule baseline() const override { return inner_.baseline(); }
    [[nodiscard]] const std::vector<TaskId>& predecessors(TaskId task) const override {
        return inner_.predecessors(task);
    }
    [[nodiscard]] const std::vector<TaskId>& users(BufferId buffer) const override {
        return inner_.users(buffer);
    }
    [[nodiscard]] const std::vector<std::vector<TaskId>>& weight_sharers() const override {
        return inner_.weight_sharers();
    }
    [[nodiscard]] std::string_view refuse_grouping(TaskId task) const override {
        return inner_.refuse_grouping(task);
    }
    [[nodiscard]] std::string_view refuse_cache(const Order& order,
                                                BufferId buffer) const override {
        return inner_.refuse_cache(order, buffer);
    }
    [[nodiscard]] Order order(std::vector<TaskId> tasks) const override {
        return inner_.order(std::move(tasks));
    }
    [[nodiscard]] int64_t buffer_bytes(BufferId buffer, const Schedule& choices) const override {
        return inner_.buffer_bytes(buffer, choices);
    }
    [[nodiscard]] std::vector<int64_t> live_bytes(const Order& order, const Schedule& choices,
                                                  std::optional<Memory> memory) const override {
        return inner_.live_bytes(order, choices, memory);
    }
    int64_t group_bytes(const Order& order, Range positions, const Schedule& choices,
                        std::optional<Memory> memory) override {
        return inner_.group_bytes(order, positions, choices, memory);
    }
    TaskCost price(TaskId task, const Schedule& choices, bool grouped) override {
        return inner_.price(task, choices, grouped);
    }
    [[nodiscard]] double transfer_cycles_per_byte() const override {
        return inner_.transfer_cycles_per_byte();
    }
    Evaluation evaluate(const Schedule& schedule) override { return inner_.evaluate(schedule); }
    int64_t place_transfers(Schedule& schedule, int64_t limit_bytes, int tasks_ahead) override {
        return inner_.place_transfers(schedule, limit_bytes, tasks_ahead);
    }
    double judge(const Schedule& schedule) override { return inner_.judge(schedule); }

private:
    Problem& inner_;
};

struct AskingScheduler : Scheduler {
    [[nodiscard]] Schedule schedule(Problem& given) const override {
        Relay relay(given);
        Problem& problem = relay;
        Schedule schedule = problem.baseline();
        for (const TaskId id : problem.workload().tasks.ids()) {
            const Task& task = problem.workload().tasks[id];
            if (task.on_npu()) {
                const auto [n, h, w, c] = task.output().shape;
                const auto [first, end] = reach_y(task.kernel, h, {0, h}).input;
                schedule.tasks[id] = {n * (end - first) / 2, c * w / 2, {}, true, true, {}};
            }
        }
        problem.place_transfers(schedule, problem.evaluate(schedule).sram_bytes);
        if (!(problem.judge(schedule) > 0)) {
            throw ScheduleError("the schedule takes no time");
        }
        return schedule;
    }
};

struct SizesExporter : Exporter {
    [[nodiscard]] std::vector<OutputFile> run(const Compilation& compilation,
                                              const Simulator& simulator) const override {
        const Graph& model = compilation.binary.model;
        std::string text = std::to_string(planned_arena_bytes(model));
        for (const auto& [source, reason, remedy] : compilation.workload.fallbacks) {
            text += " " + name_of(compilation.graph, source) + reason + remedy;
        }
        std::vector<Bytes> inputs;
        for (const TensorId id : model.inputs) {
            inputs.emplace_back(std::vector<uint8_t>(model.tensors[id].size_bytes()));
        }
        for (const Bytes& output : simulate(model, compilation.binary.calls, simulator, inputs)) {
            text += " " + std::to_string(output.size());
        }
        return {{"", Bytes({text.begin(), text.end()})}};
    }
};

} // namespace

CARINA_PLUGIN("every_kind", "1.0", registry) {
    registry.add<Pass, NotingPass>("noting", "Notes each operator's shape.");
    registry.add<Architecture, BorrowedArchitecture>("borrowed", "The shipped chip.");
    registry.add<Encoder, BorrowedEncoder>("borrowed", "The shipped chip's.");
    registry.add<Decoder, SilentDecoder>("silent", "Knows no chip.");
    registry.add<Simulator, IdleSimulator>("idle", "Does nothing.");
    registry.add<PerformanceModel, CountingModel>("counting", "Counts operations.");
    registry.add<Scheduler, AskingScheduler>("asking", "Halves every task.");
    registry.add<Exporter, SizesExporter>("sizes", "The arena's and the outputs' sizes.",
                                          {{"unused", int64_t{1}, "An option.", {}, 0, 9}});
}
