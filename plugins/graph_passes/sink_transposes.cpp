// A model converted from a channels-first framework has a TRANSPOSE on each side of every
// convolution. Between them lie operators that do not mind the order of their axes.
//
// A region is a connected set of such operators that follows a TRANSPOSE. If fewer elements would
// be moved with the region working on the axes as they were before, each of its operators is
// wrapped in a TRANSPOSE and its inverse. Neighbouring transposes are then merged, and most cancel.
#include "integers/integers.hpp"
#include "passes.hpp"
#include "selections.hpp"
#include "walk.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <utility>

namespace carina::passes {
namespace {

using Kind = OperatorKind;
using Permutation = Integers; ///< Axis i of the result is axis [i] of the input.

/// Each round moves transposes past one reduction.
constexpr int max_rounds = 4;

template <class T> std::vector<T> permuted(const std::vector<T>& values, const Permutation& order) {
    std::vector<T> result;
    for (const int64_t index : order) {
        result.push_back(values[index]);
    }
    return result;
}

/// Also ranks any distinct numbers: the inverse of the inverse is their order from 0.
Permutation inverse(const Permutation& order) {
    Permutation result(order.size());
    std::iota(result.begin(), result.end(), 0);
    std::ranges::sort(result, {}, [&](int64_t index) { return order[index]; });
    return result;
}

std::optional<Permutation> permutation_of(const Graph& graph, const Operator& op) {
    auto order = op.kind == Kind::Transpose && moved_input(graph, op) &&
                         is_plain(graph.tensors[op.inputs[0]]) &&
                         graph.tensors[op.inputs[0]].quantisation ==
                             graph.tensors[op.outputs[0]].quantisation
                     ? constant_input(graph, op, 1)
                     : std::nullopt;
    for (size_t i = 0; order && i < order->size(); ++i) {
        (*order)[i] = static_cast<int64_t>(axis_of((*order)[i], order->size()));
    }
    return order;
}

Operator make_transpose(Graph& graph, TensorId input, const Permutation& order, TensorId output) {
    return {.kind = Kind::Transpose,
            .type = "TRANSPOSE",
            .inputs = {input, add_integers(graph, order)},
            .outputs = {output}};
}

/// The elements that a transposition moves; none if it only shifts axes of size 1.
int64_t moved_elements(const Tensor& input, const Permutation& order) {
    return transposed_walk(input.shape, order) == dense_walk(input.elements()) ? 0
                                                                               : input.elements();
}

/// The product of two variable matrices, transposed, is that of their transposes the other way.
bool absorb_into_product(Graph& graph, const Uses& uses, Operator& transpose, Permutation order) {
    const TensorId result = transpose.inputs[0];
    if (!uses.writer[result] || !uses.only_reader(result) || order.size() < 2) {
        return false;
    }
    Operator& product = graph.operators[*uses.writer[result]];
    std::swap(order.back(), order.end()[-2]);
    if (product.kind != Kind::BatchMatMul || !std::ranges::is_sorted(order) ||
        !is_plain(graph, product) || std::ranges::any_of(product.inputs, [&](TensorId id) {
            return graph.tensors[id].constant() || graph.tensors[id].type != DataType::Int8;
        })) {
        return false;
    }
    Attributes& a = product.attributes;
    a.transpose_left = !std::exchange(a.transpose_right, !a.transpose_left);
    std::swap(product.inputs[0], product.inputs[1]);
    product.origin.reset();
    graph.tensors[result].shape = graph.tensors[transpose.outputs[0]].shape;
    transpose = make_transpose(graph, result, order, transpose.outputs[0]);
    return true;
}

void merge_transposes(Graph& graph) {
    const Uses uses(graph);
    std::vector<OperatorId> idle;
    for (const OperatorId id : graph.operators.ids()) {
        Operator& op = graph.operators[id];
        auto order = permutation_of(graph, op);
        if (!order) {
            continue;
        }
        const auto writer = uses.writer[op.inputs[0]];
        const auto earlier =
            writer ? permutation_of(graph, graph.operators[*writer]) : std::nullopt;
        if (earlier) {
            order = permuted(*earlier, *order);
            op = make_transpose(graph, graph.operators[*writer].inputs[0], *order, op.outputs[0]);
        }
        if (std::ranges::is_sorted(*order) ||
            (!earlier && absorb_into_product(graph, uses, op, *order))) {
            idle.push_back(id);
        }
    }
    bypass(graph, idle);
    remove_dead_operators(graph);
}

bool reduces(const Operator& op) {
    return (op.kind >= Kind::Mean && op.kind <= Kind::ReduceAll) ||
           (op.kind == Kind::IntegerSum && op.attributes.keep_axes);
}

/// The inputs that carry elements, rather than axes or sizes.
std::span<const TensorId> data_inputs(const Operator& op) {
    if (integers::is_pointwise(op.kind)) {
        return std::span(op.inputs).first(integers::operand_count(op.kind));
    }
    const bool all =
        (op.kind >= Kind::Add && op.kind <= Kind::RightShift) || op.kind == Kind::Concatenate;
    return all ? std::span(op.inputs) : std::span(op.inputs).subspan(data_input(op), 1);
}

/// Whether the operator can work as well on permuted operands of that rank.
bool is_permutable(const Graph& graph, const Operator& op, size_t rank) {

    if (integers::is_per_channel(op.integer.result)) {
        return false;
    }
    const bool suits = (op.kind >= Kind::Add && op.kind <= Kind::Cast) ||
                       integers::is_pointwise(op.kind) || reduces(op) ||
                       op.kind == Kind::Concatenate || op.kind == Kind::Pad ||
                       op.kind == Kind::MirrorPad || op.kind == Kind::Slice ||
                       op.kind == Kind::Split || op.kind == Kind::SplitSizes || is_shuffle(op);
    const auto shapes = suits && is_plain(graph, op) ? output_shapes(graph, op) : std::nullopt;
    if (!shapes || !is_plain(graph.tensors[op.outputs[0]]) ||
        graph.tensors[op.outputs[0]].shape != (*shapes)[0]) {
        return false;
    }
    return std::ranges::all_of(data_inputs(op), [&](TensorId id) {
        if (id == no_tensor) {
            return false;
        }
        const Tensor& input = graph.tensors[id];
        // A sum of floats depends on their order.
        return is_plain(input) && input.elements() > 0 &&
               (!reduces(op) || input.type <= DataType::Int64) &&
               (input.constant() ? input.shape.size() <= rank : input.shape.size() == rank);
    });
}

struct Region {
    std::set<OperatorId> operators;
    std::set<TensorId> tensors; ///< Those that it permutes: all but constants and reduced results.
};

Region grow_region(const Graph& graph, const Uses& uses, TensorId seed,
                   IdVector<OperatorId, uint8_t>& visited) {
    const size_t rank = graph.tensors[seed].shape.size();
    Region region{{}, {seed}};
    std::vector<TensorId> open{seed};
    const auto reach = [&](TensorId id) {
        if (!graph.tensors[id].constant() && region.tensors.insert(id).second) {
            open.push_back(id);
        }
    };
    const auto join = [&](OperatorId id) {
        const Operator& op = graph.operators[id];
        if (visited[id] == 0 && is_permutable(graph, op, rank)) {
            visited[id] = 1;
            region.operators.insert(id);
            std::ranges::for_each(data_inputs(op), reach);
            if (!reduces(op)) {
                std::ranges::for_each(op.outputs, reach);
            }
        }
    };
    while (!open.empty()) {
        const TensorId id = open.back();
        open.pop_back();
        std::ranges::for_each(uses.readers[id], join);
        if (uses.writer[id] && !reduces(graph.operators[*uses.writer[id]])) {
            join(*uses.writer[id]);
        }
    }
    return region;
}

/// The transposition from a reduction's result on the earlier axes to its result as it is.
Permutation after_reduction(const Graph& graph, const Operator& op, const Permutation& order) {
    Permutation kept = order;
    if (!op.attributes.keep_axes) {
        const Integers axes = *constant_input(graph, op, 1);
        for (const int64_t axis : axes) {
            std::erase(kept, order[axis_of(axis, order.size())]);
        }
    }
    return inverse(inverse(kept));
}

/// How many fewer elements are moved if the region works on the axes from before `order`.
int64_t gain_of(const Graph& graph, const Uses& uses, const Region& region,
                const Permutation& order) {
    const Permutation back = inverse(order);
    int64_t gain = 0;
    for (const TensorId id : region.tensors) {
        const auto writer = uses.writer[id];
        const bool inside =
            writer && region.operators.contains(*writer) && !reduces(graph.operators[*writer]);
        const bool arrives_permuted =
            writer && permutation_of(graph, graph.operators[*writer]) == order;
        const int64_t elements = moved_elements(graph.tensors[id], back);
        bool still_needed = uses.at_edge[id] != 0;
        for (const OperatorId reader : uses.readers[id]) {
            const bool undoes = permutation_of(graph, graph.operators[reader]) == back;
            gain += undoes && inside ? elements : 0;
            still_needed = still_needed || !(undoes || region.operators.contains(reader));
        }
        if (arrives_permuted) {
            gain += still_needed ? 0 : elements;
        } else if (!inside || still_needed) {
            gain -= elements;
        }
    }
    for (const OperatorId id : region.operators) {
        if (const Operator& op = graph.operators[id]; reduces(op)) {
            gain -= moved_elements(graph.tensors[op.outputs[0]],
                                   inverse(after_reduction(graph, op, order)));
        }
    }
    return gain;
}

/// Restates the axes and the per-axis lists of an operator for the axes from before `order`.
void permute_parameters(Graph& graph, Operator& op, const Permutation& order) {
    const auto axes_at = [&](size_t index) {
        Integers axes = *constant_input(graph, op, index);
        for (int64_t& axis : axes) {
            axis = order[axis_of(axis, order.size())];
        }
        op.inputs[index] = add_integers(graph, axes, graph.tensors[op.inputs[index]].shape);
    };
    const auto list_at = [&](size_t index) {
        Tensor list = graph.tensors[op.inputs[index]];
        const auto rank = static_cast<int>(order.size());
        const Shape by_axis{rank, static_cast<int>(list.elements() / rank)};
        list.data = pick(list, indices_along(by_axis, 0, inverse(order)));
        list.origin.reset();
        op.inputs[index] = graph.tensors.add(std::move(list));
    };
    if (op.kind == Kind::Concatenate || op.kind == Kind::Gather) {
        op.attributes.axis = static_cast<int>(order[axis_of(op.attributes.axis, order.size())]);
        op.origin.reset();
    } else if (op.kind == Kind::Split || op.kind == Kind::SplitSizes || reduces(op)) {
        axes_at(op.kind == Kind::Split ? 0 : reduces(op) ? 1 : 2);
    } else if (op.kind == Kind::Pad || op.kind == Kind::MirrorPad || op.kind == Kind::Slice) {
        list_at(1);
        if (op.kind == Kind::Slice) {
            list_at(2);
        }
    }
}

/// Writes operators anew, on the axes from before a permutation.
class Wrapper {
public:
    explicit Wrapper(Graph& graph) : graph_(graph) {}

    IdVector<OperatorId, Operator> operators;

    void wrap(Operator op, const Permutation& order) {
        const Permutation after = reduces(op) ? after_reduction(graph_, op, order) : order;
        const size_t first = data_input(op), count = data_inputs(op).size();
        for (size_t i = first; i < first + count; ++i) {
            op.inputs[i] = unpermuted(op.inputs[i], inverse(order));
        }
        permute_parameters(graph_, op, order);
        const std::vector<TensorId> results = op.outputs;
        for (TensorId& id : op.outputs) {
            id = add_like(graph_, id, permuted(graph_.tensors[id].shape, inverse(after)));
        }
        operators.push_back(op);
        for (size_t i = 0; i < results.size(); ++i) {
            operators.push_back(make_transpose(graph_, op.outputs[i], after, results[i]));
        }
    }

private:
    TensorId unpermuted(TensorId id, const Permutation& back) {
        const auto [entry, added] = made_.try_emplace({id, back});
        if (added) {
            Shape shape = graph_.tensors[id].shape;
            shape.insert(shape.begin(), back.size() - shape.size(), 1);
            entry->second = add_like(graph_, id, permuted(shape, back));
            if (graph_.tensors[id].constant()) {
                graph_.tensors[entry->second].data =
                    pick(graph_.tensors[id], indices_of(transposed_walk(shape, back)));
            } else {
                operators.push_back(make_transpose(graph_, id, back, entry->second));
            }
        }
        return entry->second;
    }

    Graph& graph_;
    std::map<std::pair<TensorId, Permutation>, TensorId> made_;
};

bool sink_regions(Graph& graph) {
    const Uses uses(graph);
    IdVector<OperatorId, uint8_t> visited(graph.operators.size());
    std::map<OperatorId, Permutation> chosen;
    for (const Operator& op : graph.operators) {
        const auto order = permutation_of(graph, op);
        const Region region = order && order->size() > 1
                                  ? grow_region(graph, uses, op.outputs[0], visited)
                                  : Region();
        if (!region.operators.empty() && gain_of(graph, uses, region, *order) > 0) {
            for (const OperatorId id : region.operators) {
                chosen[id] = *order;
            }
        }
    }
    if (chosen.empty()) {
        return false;
    }
    Wrapper wrapper(graph);
    for (const OperatorId id : graph.operators.ids()) {
        if (const auto found = chosen.find(id); found != chosen.end()) {
            wrapper.wrap(graph.operators[id], found->second);
        } else {
            wrapper.operators.push_back(graph.operators[id]);
        }
    }
    graph.operators = std::move(wrapper.operators);
    return true;
}

void sink_all(Graph& graph) {
    merge_transposes(graph);
    for (int round = 0; round < max_rounds && sink_regions(graph); ++round) {
        merge_transposes(graph);
    }
}

/// The parts of a concatenation that are inputs of the model have to be copied anyway. If a
/// TRANSPOSE follows, that copy may as well do the transposing.
void transpose_joined_inputs(Graph& graph) {
    const Uses uses(graph);
    Wrapper wrapper(graph);
    for (const OperatorId id : graph.operators.ids()) {
        const Operator& op = graph.operators[id];
        const auto reader =
            op.kind == Kind::Concatenate ? uses.only_reader(op.outputs[0]) : std::nullopt;
        const auto order = reader ? permutation_of(graph, graph.operators[*reader]) : std::nullopt;
        if (order && is_permutable(graph, op, order->size()) &&
            std::ranges::none_of(op.inputs,
                                 [&](TensorId input) { return uses.writer[input].has_value(); })) {
            wrapper.wrap(op, inverse(*order));
        } else {
            wrapper.operators.push_back(op);
        }
    }
    graph.operators = std::move(wrapper.operators);
    merge_transposes(graph);
}

} // namespace

void sink_transposes(Graph& graph, int edition) {
    sink_all(graph);
    if (edition < 2) {
        return;
    }
    // A shuffle of a channels-first tensor lets a region through once it is a GATHER. But a GATHER
    // of any axis but the last is slow, so all of them must end up there.
    if (std::optional<Graph> gathered = with_shuffles_gathered(graph)) {
        sink_all(*gathered);
        const auto stays_inside = [&](const Operator& op) {
            return is_shuffle(op) && !selection_of(*gathered, op);
        };
        if (std::ranges::none_of(gathered->operators, stays_inside)) {
            graph = std::move(*gathered);
            for (Operator& op : graph.operators) {
                op.type = is_shuffle(op) ? "GATHER" : op.type;
            }
        }
    }
    transpose_joined_inputs(graph);
}

} // namespace carina::passes
