#include "ethos_u/lowering/placement.hpp"

#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/recipes/wide_functions.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"
#include "integers/integers.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace carina::ethos_u {
namespace {

enum PlacementRule : uint8_t {
    Listed,
    NotKept,
    NoVariables,
    Traced,
    Requantised,
    NotAlone,
    StateKept,
    NotCounting
};

[[noreturn]] void refuse(PlacementRule constraint, Breach found) {
    throw Unmet{placement_constraints()[constraint], std::move(found)};
}

void require(const std::vector<Constraint>& constraints, const Node& node, int edition) {
    for (const Constraint& constraint : constraints) {
        const bool holds = constraint.check && edition < constraint.lifted_in.value_or(INT32_MAX);
        if (Breach found = holds ? constraint.check(node) : ""; !found.empty()) {
            Unmet unmet{constraint, std::move(found)};
            if (std::string advice = constraint.advice ? constraint.advice(node) : "";
                !advice.empty()) {
                unmet.constraint.remedy = std::move(advice);
            }
            throw unmet;
        }
    }
}

std::string advice_without_rule(const Node& node) {
    const auto has_floats = [&](int body) {
        return static_cast<size_t>(body) < node.graph.bodies.size() &&
               std::ranges::count(node.graph.bodies[body].tensors, DataType::Float32,
                                  &Tensor::type) > 0;
    };
    if (node.op.kind == OperatorKind::Custom) {
        return "None is needed if the firmware has its kernel; or end the model before it";
    }
    if (node.op.callees.empty()) {
        return placement_constraints()[Listed].remedy;
    }
    return node.op.type == "WHILE" && std::ranges::any_of(node.op.callees, has_floats)
               ? "The converter leaves a loop's body in float. Give the Keras layer unroll=True, "
                 "and quantise the model again"
               : "None is needed: the CPU decides what runs, and that is compiled on its own";
}

const Rule& rule_for(const Node& node, const std::vector<Rule>& rules, int edition) {
    for (const Rule& rule : rules) {
        if (rule.since <= edition &&
            std::ranges::find(rule.kinds, node.op.kind) != rule.kinds.end() &&
            (rule.applies == nullptr || rule.applies(node))) {
            return rule;
        }
    }
    Unmet unmet{placement_constraints()[Listed],
                node.op.kind == OperatorKind::Custom
                    ? node.op.type + " is a custom operator"
                    : fmt::format("there is none for {}{}", node.op.type,
                                  node.has_input(0) && node.input().type != DataType::Other &&
                                          node.op.callees.empty()
                                      ? fmt::format(" of {}", name_of(node.input().type))
                                      : "")};
    unmet.constraint.remedy = advice_without_rule(node);
    throw unmet;
}

/// Converters join the names of fused layers with ';', and tables show only the first.
bool is_called(std::string_view full, std::string_view name) {
    return full == name || full.substr(0, full.find(';')) == name;
}

/// A pipeline may list a type that this model lacks, but any other unknown name is a mistake.
void check_cpu_operators(const Graph& graph, const std::vector<std::string>& names) {
    for (const std::string& name : names) {
        const bool is_type =
            name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == std::string::npos;
        const auto has_it = [&](const Graph& each) {
            return std::ranges::count(each.operators, name, &Operator::type) > 0 ||
                   std::ranges::any_of(each.tensors, [&](const Tensor& tensor) {
                       return is_called(tensor.name, name);
                   });
        };
        const bool is_body = !graph.name.empty();
        if (!is_type && !is_body && !has_it(graph) && std::ranges::none_of(graph.bodies, has_it)) {
            throw Error(
                fmt::format("architecture.cpu_operators: the model has no operator named '{}'; "
                            "give a type in capitals, such as SOFTMAX, or the name of an "
                            "operator's first output",
                            name));
        }
    }
}

bool is_loop_control(const Node& node) {
    const auto is_counter = [&](TensorId id) {
        const Tensor* tensor = id == no_tensor ? nullptr : &node.graph.tensors[id];
        return tensor != nullptr && tensor->elements() == 1 &&
               (tensor->type == DataType::Int32 || tensor->type == DataType::Bool);
    };
    return !node.graph.name.empty() && node.op.callees.empty() &&
           std::ranges::all_of(node.op.inputs, is_counter) &&
           std::ranges::all_of(node.op.outputs, is_counter);
}

void require_no_variables(const Node& node) {
    for (const auto* operands : {&node.op.inputs, &node.op.outputs}) {
        for (const TensorId id : *operands) {
            if (id != no_tensor && node.graph.tensors[id].variable) {
                refuse(NoVariables, fmt::format("'{}' is one", node.graph.tensors[id].name));
            }
        }
    }
}

void require_state_kept(const Node& node, const Runtime& runtime) {
    for (const TensorId id : node.op.inputs) {
        if (id == no_tensor || !node.graph.tensors[id].variable) {
            continue;
        }
        const std::string& name = node.graph.tensors[id].name;
        const auto reads = [&](const Operator& op) {
            return std::ranges::count(op.inputs, id) > 0;
        };
        if (!runtime.keeps_state) {
            refuse(StateKept,
                   fmt::format("{} overwrites '{}' with its first value at each inference",
                               runtime.name, name));
        }
        if (!runtime.places_state && (std::ranges::count_if(node.graph.operators, reads) > 1 ||
                                      std::ranges::count(node.graph.outputs, id) > 0)) {
            refuse(StateKept, fmt::format("{} gives the other users of '{}' a copy of their own",
                                          runtime.name, name));
        }
    }
}

[[noreturn]] void refuse_untraced(const Node& node) {
    Unmet unmet{placement_constraints()[Traced],
                is_8_bit(node.input().type)
                    ? "it combines different values"
                    : "it works on float32 values that come from no such tensor"};
    const bool is_quantised = std::ranges::any_of(node.graph.tensors, [](const Tensor& tensor) {
        return !tensor.constant() && !tensor.quantisation.scales.empty();
    });
    if (is_quantised) {
        unmet.constraint.remedy =
            "The converter had no integer kernel for this part. Write it with operators that "
            "`carina operators` lists, or end the model before it";
    }
    if (node.op.kind == OperatorKind::Quantise &&
        std::ranges::find(node.graph.inputs, node.input_id()) != node.graph.inputs.end()) {
        unmet.found = "its input is a float32 input of the model";
        unmet.constraint.remedy = "Compile with --quantised-io, and pass quantised values";
    }
    throw unmet;
}

void require_defined(const Node& node, const Rule& rule, const Tracer& tracer) {
    if (const Breach found = rule.undefined ? rule.undefined(node) : ""; !found.empty()) {
        refuse_inexact(found);
    }
    const bool rounds =
        node.op.kind == OperatorKind::Quantise || node.op.kind == OperatorKind::Cast;
    if (rounds && node.input().type == DataType::Float32 && tracer.trace(node.input_id()) &&
        !std::ranges::all_of(tracer.trace(node.input_id())->values, [&](double real) {
            return std::abs(real / scale_of(node.output())) < INT32_MAX;
        })) {
        refuse_inexact(
            "it can be given NaN or a value past 32 bits, which a CPU rounds its own way");
    }
}

const Rule& checked_rule(const Node& node, const Rule& rule, const LoweringOptions& options,
                         Tracer& tracer) {
    require(general_constraints(), node, options.edition);
    if (!rule.takes_variables) {
        require_no_variables(node);
    }
    require(rule.constraints, node, options.edition);
    if (options.exact && options.edition >= 2) {
        require_defined(node, rule, tracer);
    }
    // A quantised kernel's arithmetic is followed only from 8 bits to 8 bits.
    const bool is_function =
        node.on_bare_integers()
            ? !integers::is_per_channel(node.op.integer.result)
            : !is_integer(node) || (is_8_bit(node.input().type) && is_8_bit(node.output().type));
    if (rule.evaluator != nullptr && is_function) {
        tracer.follow(node, rule);
    }
    if (rule.lower == nullptr && !tracer.trace(node.output_id())) {
        refuse_untraced(node);
    }
    // It must be known now whether the floats before it are needed.
    if (const auto& trace = tracer.trace(node.output_id());
        trace && node.output().type != DataType::Float32 && trace->is_wide()) {
        require_close_fit(node, *trace, options);
    }
    return rule;
}

/// An operator that exists only inside tables makes no tensor, so nothing else may need its result.
void keep_needed_floats(const Graph& graph, IdVector<OperatorId, Placing>& choices) {
    std::vector<bool> needed(graph.tensors.size());
    for (const TensorId id : graph.outputs) {
        needed[index_of(id)] = true;
    }
    for (size_t i = choices.size(); i-- > 0;) {
        const OperatorId id{static_cast<int32_t>(i)};
        const Node node{graph, graph.operators[id]};
        Placing& choice = choices[id];
        if (!choice.fallback && node.output().type == DataType::Float32 &&
            needed[index_of(node.output_id())]) {
            Unmet unmet{placement_constraints()[Requantised],
                        "the CPU or the application needs its float32 result"};
            if (node.op.kind == OperatorKind::Dequantise &&
                std::ranges::find(graph.outputs, node.output_id()) != graph.outputs.end()) {
                unmet.found = "its result is a float32 output of the model";
                unmet.constraint.remedy = "Compile with --quantised-io, and take quantised values";
            }
            choice.fallback = fallback_of(id, unmet);
        }
        for (const TensorId input : node.op.inputs) {
            if (input != no_tensor && choice.fallback) {
                needed[index_of(input)] = true;
            }
        }
    }
}

/// Calling the NPU only to move unquantised data between two CPU operators would be slower.
void keep_lone_moves(const Graph& graph, IdVector<OperatorId, Placing>& choices) {
    constexpr uint8_t by_cpu = 1, by_npu = 2;
    IdVector<TensorId, uint8_t> made(graph.tensors.size());
    IdVector<TensorId, uint8_t> read(graph.tensors.size());
    for (const OperatorId id : choices.ids()) {
        const Operator& op = graph.operators[id];
        for (const auto& [operands, marks] : {std::pair(&op.inputs, &read), {&op.outputs, &made}}) {
            for (const TensorId tensor : *operands) {
                if (tensor != no_tensor) {
                    (*marks)[tensor] |= choices[id].fallback ? by_cpu : by_npu;
                }
            }
        }
    }
    for (const OperatorId id : choices.ids()) {
        const Node node{graph, graph.operators[id]};
        const auto comes_from_cpu = [&](TensorId tensor) {
            return tensor == no_tensor || made[tensor] == by_cpu ||
                   graph.tensors[tensor].constant();
        };
        if (!choices[id].fallback && choices[id].rule->only_moves &&
            node.output().quantisation.scales.empty() &&
            std::ranges::all_of(node.op.inputs, comes_from_cpu) &&
            std::ranges::all_of(node.op.outputs,
                                [&](TensorId tensor) { return read[tensor] == by_cpu; })) {
            choices[id].fallback = fallback_of(
                id, {placement_constraints()[NotAlone], "all its neighbours are on the CPU"});
        }
    }
}

} // namespace

const std::vector<Constraint>& placement_constraints() {
    static const std::vector<Constraint> constraints{
        {"The operator has a lowering for the NPU",
         "Replace it with operators that `carina operators` lists"},
        {"The option `cpu_operators` does not name it",
         "Take it out of architecture.cpu_operators"},
        {"Only LSTM, SVDF and the operators of resource variables have variable tensors as "
         "operands",
         "Pass the state as an input and an output of the model"},
        {"A float operator, or one that can only be a table, is a function of one quantised tensor",
         "Quantise the model to int8"},
        {"A float result goes only to operators that lead back to integers",
         "Follow the remedy of the operator that reads it"},
        {"An operator that only moves unquantised data has a neighbour on the NPU",
         "None is needed: the CPU does this sooner than it can call the NPU"},
        {"The board's runtime keeps the state that the NPU writes",
         "Pass the state as an input and an output of the model; or, if the board runs a current "
         "TFLite Micro, compile with --set runtime=tflite-micro"},
        {"In a loop or a branch, it computes more than a counter or a condition",
         "None is needed: the CPU does this sooner than it can call the NPU"},
    };
    return constraints;
}

Fallback fallback_of(OperatorId id, const Unmet& unmet) {
    return {id, fmt::format("Constraint: {}. Found: {}", unmet.constraint.rule, unmet.found),
            unmet.constraint.remedy};
}

IdVector<OperatorId, Placing> choose_rules(const Graph& graph, const std::vector<Rule>& rules,
                                           const LoweringOptions& options, Tracer& tracer) {
    check_cpu_operators(graph, options.cpu_operators);
    IdVector<OperatorId, Placing> choices(graph.operators.size());
    for (const OperatorId id : choices.ids()) {
        const Node node{graph, graph.operators[id]};
        try {
            for (const std::string& name : options.cpu_operators) {
                if (name == node.op.type || is_called(name_of(graph, id), name)) {
                    refuse(NotKept, fmt::format("it names '{}'", name));
                }
            }
            if (is_loop_control(node)) {
                refuse(NotCounting, "its result is one number");
            }
            choices[id].rule =
                &checked_rule(node, rule_for(node, rules, options.edition), options, tracer);
            require_state_kept(node, options.runtime);
        } catch (const Unmet& unmet) {
            choices[id].fallback = fallback_of(id, unmet);
            choices[id].for_runtime =
                unmet.constraint.rule == placement_constraints()[StateKept].rule;
        }
    }
    keep_needed_floats(graph, choices);
    keep_lone_moves(graph, choices);
    return choices;
}

} // namespace carina::ethos_u
