// The driver: runs the chosen Rules in order, tunes the Sketch, and numbers what is left.
#include "ethos_u/lowering/lower.hpp"

#include "ethos_u/lowering/building/tasks.hpp"
#include "ethos_u/lowering/placement.hpp"
#include "ethos_u/lowering/recipes/padding.hpp"
#include "ethos_u/lowering/recipes/wide_functions.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"
#include "ethos_u/lowering/sketch/tables.hpp"
#include "ethos_u/lowering/tuning/tuning.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_set>

namespace carina::ethos_u {
namespace {

/// A function does not mind the order of its elements. So a transposed tensor is taken as it lies,
/// and the result is transposed alike; its reader may well turn it back. False if that is no such
/// tensor.
bool apply_as_stored(Builder& builder, const Node& node, TensorId root, const Bytes& results) {
    const Strided value = merged(builder.value(root));
    std::vector<size_t> order(value.axes.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater{},
                             [&](size_t axis) { return value.axes[axis].stride; });
    Strided sorted = value;
    std::ranges::transform(order, sorted.axes.begin(),
                           [&](size_t axis) { return value.axes[axis]; });
    const Shape4 shape = shape4_of(sorted.shape());
    const std::optional<View> input = readable_view(sorted, shape);
    if (builder.options().edition < 2 || readable_view(value, shape4_of(node.output().shape)) ||
        !input || shape.n > 1 || sorted == value) {
        return false;
    }
    const Strided made = builder.temporary_value(node.output().type, sorted.shape());
    emit_function(builder, *input, readable_view(made, shape).value(), results);
    Strided result = made;
    for (size_t i = 0; i < order.size(); ++i) {
        result.axes[order[i]] = made.axes[i];
    }
    builder.define(node.output_id(), result);
    return true;
}

/// A function of one 8-bit tensor is a table, unless the operator has a task of its own that reads
/// just that tensor. Either way the task knows the function, so that it can be fused.
void lower_function(Builder& builder, const Node& node, const Rule& rule, const Dependence& trace) {
    const Bytes results = table_of(trace);
    const Tensor& root = node.graph.tensors[trace.root];
    const std::optional<Shift> shift = shift_of(results, root.type);
    if (shift && shift->type == root.type && shift->offset == 0 &&
        shift->bounds == bounds_of(root.type)) {
        builder.define(node.output_id(), builder.value(trace.root));
        return;
    }
    if (apply_as_stored(builder, node, trace.root, results)) {
        return;
    }
    const bool reads_root = std::ranges::all_of(node.op.inputs, [&](TensorId id) {
        return id == trace.root || node.graph.tensors[id].constant();
    });
    if (!shift && reads_root && rule.has_one_task && !root.constant() &&
        !padding_of(builder, trace.root)) {
        rule.lower(builder, node);
        if (SketchTask& task = builder.emitted().back(); is_8_bit(task.input().type)) {
            task.function = results;
        }
        return;
    }
    // A table must not be refused for its size: the floats before it are made nowhere else.
    const Shape4 shape = pointwise_shape(node.output().shape);
    const View input = builder.read(trace.root, shape);
    emit_function(builder, input, builder.write(node.output_id(), shape), results);
}

void lower_operator(Builder& builder, const Node& node, const Rule& rule, const Tracer& tracer) {
    const std::optional<Dependence>& trace = tracer.trace(node.output_id());
    if (trace && is_8_bit(node.output().type)) {
        lower_function(builder, node, rule, *trace);
    } else if (trace && trace->is_wide() && node.output().type == DataType::Int16) {
        lower_wide_function(builder, node, *trace);
    } else if (rule.lower != nullptr) {
        rule.lower(builder, node);
    }
}

LoweringOptions with_costs(LoweringOptions options, const Target& target) {
    const auto byte_cycles = [&](const Port& port) {
        return 1 / (port.clock_scale * target.chip.beat_bytes);
    };
    options.cycles_per_constant_byte = byte_cycles(target.memory.weight_port());
    if (target.memory.sram() == Memory::Cache) {
        const Port& dram = target.memory.port(Memory::Arena);
        options.cycles_per_arena_byte = byte_cycles(dram);
        options.cycles_per_arena_burst =
            dram.max_reads > 0
                ? dram.read_latency / static_cast<double>(dram.max_reads * dram.count)
                : 0;
    }
    return options;
}

Sketch sketch_of(const Graph& graph, const Dialect& dialect, const LoweringOptions& options) {
    Tracer tracer(graph);
    IdVector<OperatorId, Placing> choices = choose_rules(graph, dialect.rules, options, tracer);
    Builder builder(graph, dialect, options);
    for (const OperatorId id : choices.ids()) {
        Placing& choice = choices[id];
        try {
            if (!choice.fallback) {
                builder.lower_on_npu(id, [&] {
                    lower_operator(builder, {graph, graph.operators[id]}, *choice.rule, tracer);
                });
            }
        } catch (const Unmet& unmet) {
            choice.fallback = fallback_of(id, unmet);
        }
        if (choice.for_runtime) {
            builder.note_correction(graph.operators[id].type + " '" + name_of(graph, id) +
                                    "' stays on the CPU, because on the NPU its state would go "
                                    "wrong under the runtime " +
                                    options.runtime.name);
        }
        if (choice.fallback) {
            builder.leave_on_cpu(*choice.fallback);
        }
    }
    return std::move(builder).finish();
}

/// Moves the buffers that are in use into `workload`, under unique names, and renumbers the views.
void keep_used_buffers(Sketch& sketch, Workload& workload) {
    const IdVector<BufferId, Uses> uses = uses_of(sketch);
    IdVector<BufferId, BufferId> numbers(sketch.buffers.size());
    std::unordered_set<std::string> names;
    for (const BufferId id : sketch.buffers.ids()) {
        Buffer& buffer = sketch.buffers[id];
        if (!buffer.tensor && uses[id].readers.empty() && uses[id].writers.empty()) {
            continue;
        }
        while (buffer.name.empty() || !names.insert(buffer.name).second) {
            buffer.name += "#" + std::to_string(workload.buffers.size());
        }
        numbers[id] = workload.buffers.add(std::move(buffer));
    }
    for (SketchTask& task : sketch.tasks) {
        for (std::vector<View>* views : {&task.inputs, &task.outputs}) {
            for (View& view : *views) {
                view.buffer = numbers[view.buffer];
            }
        }
    }
}

/// These kernels of TFLite Micro go through their elements once and in order, with or without
/// CMSIS-NN. One of the two types is a byte, so no compiler may reorder the reads and writes.
bool converts_in_order(const Sketch& sketch, const Graph& graph, const SketchTask& task) {
    const Operator& op = graph.operators[task.source];
    const bool quantises = op.kind == OperatorKind::Quantise;
    if (task.on_npu() || (!quantises && op.kind != OperatorKind::Dequantise) ||
        task.inputs.size() != 1 || task.outputs.size() != 1 || sketch.options.edition < 3 ||
        !sketch.options.runtime.shares_arena) {
        return false;
    }
    const Tensor &input = graph.tensors[op.inputs[0]], &output = graph.tensors[op.outputs[0]];
    const Tensor& stored = quantises ? output : input;
    return is_8_bit(stored.type) && stored.quantisation.scales.size() == 1 &&
           (quantises ? input : output).type == DataType::Float32;
}

/// So do these, for floats, and each result depends on the operands at its own place alone.
bool maps_floats(Sketch& sketch, const Graph& graph, const SketchTask& task) {
    using enum OperatorKind;
    constexpr std::array kinds{Add,    Subtract,  Multiply,  Divide,   Minimum, Maximum, Abs,
                               Negate, Square,    Sqrt,      Rsqrt,    Exp,     Log,     Relu,
                               Relu6,  LeakyRelu, HardSwish, Logistic, Tanh};
    const Operator& op = graph.operators[task.source];
    const auto is_float = [](const View& view) { return view.type == DataType::Float32; };
    return !task.on_npu() && sketch.options.edition >= 4 && sketch.options.runtime.shares_arena &&
           std::ranges::count(kinds, op.kind) > 0 && !task.inputs.empty() &&
           task.outputs.size() == 1 && is_float(task.output()) &&
           std::ranges::all_of(task.inputs, is_float) &&
           task.output().shape.elements() >= min_striped_elements && sketch.lean();
}

Workload workload_of(Sketch& sketch, const Graph& graph) {
    Workload workload{.fallbacks = std::move(sketch.fallbacks),
                      .approximations = std::move(sketch.approximations)};
    for (const SketchTask& task : sketch.tasks) {
        if (sketch.options.proven_only && task.kernel.upscale != Upscale::None) {
            sketch.buffers[task.input().buffer].may_be_ring = false;
        }
    }
    keep_used_buffers(sketch, workload);
    IdVector<OperatorId, int> parts(graph.operators.size());
    for (SketchTask& task : sketch.tasks) {
        const bool in_order =
            converts_in_order(sketch, graph, task) || maps_floats(sketch, graph, task);
        workload.tasks.push_back(
            {.id =
                 std::to_string(index_of(task.source)) + "." + std::to_string(parts[task.source]++),
             .kind = task.kind,
             .source = task.source,
             .kernel = task.kernel,
             .inputs = std::move(task.inputs),
             .outputs = std::move(task.outputs),
             .detail =
                 task.on_npu() ? std::make_shared<Arithmetic>(std::move(task.arithmetic)) : nullptr,
             .allows_in_place = in_order ? std::optional(true) : std::nullopt});
    }
    return workload;
}

} // namespace

Lowering lower(const Graph& graph, const Target& target, const Dialect& dialect,
               const LoweringOptions& options) {
    Sketch sketch = sketch_of(graph, dialect, with_costs(options, target));
    // A function reaches its producers once the copies between them are gone, and leaves a copy.
    for (const auto pass : {drop_dead_tasks, remove_copies, split_layers, fuse_functions,
                            remove_copies, prune_channels, arrange_lines, fold_pixels, fill_lanes,
                            stage_inputs, cut_oversized, drop_dead_tasks}) {
        pass(sketch);
    }
    for (const auto& pass : dialect.tuning) {
        pass(sketch);
    }
    split_buffers(sketch);
    shape_buffers(sketch);
    order_tasks(sketch);
    Workload workload = workload_of(sketch, graph);
    return {.workload = std::move(workload),
            .depends_on_form = sketch.was_asked,
            .corrections = sketch.corrections};
}

} // namespace carina::ethos_u
