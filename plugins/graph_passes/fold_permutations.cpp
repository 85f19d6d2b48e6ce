// A GATHER of channels, which is what a shuffle becomes first, goes into the filters that make its
// input. Or it moves down past operators that treat channels apart, until the weights of a
// convolution take it in.
#include "integers/integers.hpp"
#include "passes.hpp"
#include "selections.hpp"
#include "walk.hpp"

#include <map>
#include <set>

namespace carina::passes {
namespace {

using Kind = OperatorKind;

/// A copy of a constant with those indices of one axis, and their scales.
TensorId select_along(Graph& graph, TensorId id, size_t axis, const Integers& chosen) {
    Tensor tensor = graph.tensors[id];
    tensor.data = pick(tensor, indices_along(tensor.shape, axis, chosen));
    tensor.shape[axis] = static_cast<int>(chosen.size());
    tensor.origin.reset();
    const Quantisation old = tensor.quantisation;
    if (old.scales.size() > 1 && static_cast<size_t>(old.axis) == axis) {
        tensor.quantisation = {.axis = old.axis};
        for (const int64_t index : chosen) {
            tensor.quantisation.scales.push_back(old.scales[index]);
            tensor.quantisation.zero_points.push_back(old.zero_points[index]);
        }
    }
    return graph.tensors.add(std::move(tensor));
}

bool is_depthwise(const Operator& op) {
    return op.kind == Kind::DepthwiseConvolution || op.kind == Kind::IntegerDepthwise;
}

/// A convolution or FULLY_CONNECTED that sums over all channels, or a depthwise convolution that
/// keeps them apart, with constant 8-bit weights.
bool has_plain_weights(const Graph& graph, const Operator& op, bool depthwise) {
    const bool dense = op.kind == Kind::Convolution || op.kind == Kind::FullyConnected ||
                       op.kind == Kind::IntegerConvolution;
    if (!(depthwise ? is_depthwise(op) : dense) || !is_plain(graph, op) ||
        op.attributes.shuffled_weights) {
        return false;
    }
    const Tensor &input = graph.tensors[op.inputs[0]], &weights = graph.tensors[op.inputs[1]];
    const bool biased = op.inputs.size() > 2 && op.inputs[2] != no_tensor;
    return weights.constant() && size_of(weights.type) == 1 && is_feature_map(input) &&
           (!weights.quantisation.scales.empty() || integers::is_integer_kind(op.kind)) &&
           weights.shape.back() == input.shape.back() &&
           is_feature_map(graph.tensors[op.outputs[0]]) &&
           graph.tensors[op.outputs[0]].shape.back() == weights.shape[depthwise ? 3 : 0] &&
           (!biased || (graph.tensors[op.inputs[2]].constant() &&
                        graph.tensors[op.inputs[2]].shape.size() == 1));
}

void select_filters(Graph& graph, Operator& op, const Integers& chosen) {
    if (const IntegerRescale old = op.integer.result; integers::is_per_channel(old)) {
        op.integer.result.multipliers = op.integer.result.shifts = {};
        for (const int64_t index : chosen) {
            op.integer.result.multipliers.push_back(old.multipliers[index]);
            op.integer.result.shifts.push_back(old.shifts[index]);
        }
    }
    const size_t axis = is_depthwise(op) ? 3 : 0;
    op.inputs[1] = select_along(graph, op.inputs[1], axis, chosen);
    if (op.inputs.size() > 2 && op.inputs[2] != no_tensor) {
        op.inputs[2] = select_along(graph, op.inputs[2], 0, chosen);
    }
}

/// Gives each channel of the source the weights of the place that it was selected to, or zero.
void spread_weights(Graph& graph, Operator& op, const Selection& selection) {
    Tensor weights = graph.tensors[op.inputs[1]];
    const size_t selected = selection.channels.size(), taps = weights.data.size() / selected;
    const size_t depth = graph.tensors[selection.source].shape.back();
    const int64_t zero = integers::is_integer_kind(op.kind) ? op.integer.operands[1].zero_in
                                                            : weights.quantisation.zero_points[0];
    std::vector<uint8_t> spread(taps * depth, static_cast<uint8_t>(zero));
    for (size_t tap = 0; tap < taps; ++tap) {
        for (size_t i = 0; i < selected; ++i) {
            spread[tap * depth + selection.channels[i]] = weights.data.data()[tap * selected + i];
        }
    }
    weights.data = Bytes(std::move(spread));
    weights.shape = with_depth(weights.shape, depth);
    weights.origin.reset();
    op.inputs[0] = selection.source;
    op.inputs[1] = graph.tensors.add(std::move(weights));
}

/// Whether an operator with one data input treats every channel alike and apart.
bool ignores_channel_order(const Graph& graph, const Operator& op) {
    if (!is_plain(graph, op) || !is_feature_map(graph.tensors[op.outputs[0]])) {
        return false;
    }
    if (op.kind == Kind::Pad) {
        const auto amounts = constant_input(graph, op, 1);
        return amounts && amounts->back() == 0 && amounts->end()[-2] == 0;
    }
    if (integers::is_integer_kind(op.kind)) {
        const bool pools = op.kind >= Kind::IntegerAveragePool && op.kind <= Kind::IntegerResize;
        return (pools || (op.kind >= Kind::IntegerAbs && op.kind <= Kind::Table)) &&
               !integers::is_per_channel(op.integer.result);
    }
    return op.kind == Kind::AveragePool || op.kind == Kind::MaxPool ||
           (op.kind >= Kind::Abs && op.kind <= Kind::Quantise);
}

/// Rewrites the readers of selections, in order. A GATHER that none of them needs is then dead.
class Folder {
public:
    explicit Folder(Graph& graph) : graph_(graph), uses_(graph) {}

    void run() {
        for (Operator op : graph_.operators) {
            const auto input =
                op.inputs.empty() ? selections_.end() : selections_.find(op.inputs[0]);
            if (const auto selection = selection_of(graph_, op)) {
                if (fold_backwards(*selection, op.outputs[0])) {
                    continue;
                }
                note(op.outputs[0], *selection);
            } else if (input != selections_.end() && fold_forwards(op, input->second)) {
                continue;
            }
            add(std::move(op));
        }
        graph_.operators = std::move(result_);
        remove_dead_operators(graph_);
    }

private:
    void add(Operator op) {
        const OperatorId id = result_.add(std::move(op));
        if (has_plain_weights(graph_, result_[id], false)) {
            filters_[result_[id].outputs[0]] = id;
        }
    }

    void note(TensorId id, const Selection& selection) {
        if (std::set(selection.channels.begin(), selection.channels.end()).size() ==
            selection.channels.size()) {
            selections_[id] = selection;
        }
    }

    bool fold_backwards(const Selection& selection, TensorId output) {
        const auto writer = filters_.find(selection.source);
        if (writer == filters_.end() || !uses_.only_reader(selection.source)) {
            return false;
        }
        Operator& layer = result_[writer->second];
        // Left with one scale, it would count as quantised per tensor, which rounds another way.
        if (layer.kind == Kind::FullyConnected && selection.channels.size() == 1 &&
            graph_.tensors[layer.inputs[1]].quantisation.scales.size() > 1) {
            return false;
        }
        select_filters(graph_, layer, selection.channels);
        layer.outputs[0] = output;
        return true;
    }

    /// Whether it has added `op` itself.
    bool fold_forwards(Operator& op, Selection selection) {
        const size_t depth = graph_.tensors[selection.source].shape.back();
        const bool all = selection.channels.size() == depth;
        if (has_plain_weights(graph_, op, false)) {
            // With one tap, summing over every channel costs no more than gathering them.
            const Tensor& weights = graph_.tensors[op.inputs[1]];
            const bool one_tap =
                weights.elements() == int64_t{weights.shape[0]} * weights.shape.back();
            if (all || (one_tap && depth <= 2 * selection.channels.size())) {
                spread_weights(graph_, op, selection);
            }
            return false;
        }
        const bool depthwise = has_plain_weights(graph_, op, true);
        if (!all || !(depthwise || ignores_channel_order(graph_, op)) ||
            !leads_to_weights(op.outputs[0])) {
            return false;
        }
        if (depthwise) {
            Integers places(depth);
            for (size_t i = 0; i < depth; ++i) {
                places[selection.channels[i]] = static_cast<int64_t>(i);
            }
            select_filters(graph_, op, places);
        }
        const TensorId output = op.outputs[0];
        op.inputs[0] = selection.source;
        op.outputs[0] = selection.source = add_like(graph_, output, graph_.tensors[output].shape);
        add(op);
        add(make_gather(graph_, selection, output));
        note(output, selection);
        return true;
    }

    /// Whether a permutation of this tensor would soon be taken in by a convolution.
    [[nodiscard]] bool leads_to_weights(TensorId id) const {
        constexpr int patience = 8;
        for (int step = 0; step < patience && uses_.only_reader(id); ++step) {
            const Operator& op = graph_.operators[*uses_.only_reader(id)];
            if (op.inputs[0] != id || has_plain_weights(graph_, op, false)) {
                return op.inputs[0] == id;
            }
            if (!has_plain_weights(graph_, op, true) && !ignores_channel_order(graph_, op)) {
                break;
            }
            id = op.outputs[0];
        }
        return false;
    }

    Graph& graph_;
    const Uses uses_;
    IdVector<OperatorId, Operator> result_;
    std::map<TensorId, Selection> selections_;
    std::map<TensorId, OperatorId> filters_; ///< The operators in `result_` that have filters.
};

} // namespace

void fold_permutations(Graph& graph) {
    gather_shuffles(graph);
    Folder(graph).run();
}

} // namespace carina::passes
