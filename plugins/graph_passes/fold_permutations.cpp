// A channel shuffle reaches us as a run of reshapes, transposes and slices. This follows each such
// run; where the result merely selects channels of the run's source, it becomes one GATHER. A
// GATHER of channels then goes into the filters that make its input, or moves down past operators
// that treat channels apart, until the weights of a convolution take it in.
#include "passes.hpp"
#include "walk.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

namespace carina::passes {
namespace {

using Kind = OperatorKind;

/// `channels` of each pixel of `source`.
struct Selection {
    TensorId source{};
    Integers channels;
};

/// A tensor as a walk over a Selection.
struct Trace {
    Selection selection;
    Walk walk;
    bool shuffled = false; ///< A TRANSPOSE or a GATHER is on the way.
};

bool is_feature_map(const Tensor& tensor) {
    return is_plain(tensor) && !tensor.constant() && tensor.type <= DataType::Int16 &&
           tensor.shape.size() >= 2 && tensor.shape.back() <= 65536;
}

Integers first_indices(int count) {
    Integers indices(count);
    std::iota(indices.begin(), indices.end(), 0);
    return indices;
}

Shape with_depth(Shape shape, size_t depth) {
    shape.back() = static_cast<int>(depth);
    return shape;
}

/// Of a GATHER along the last axis with a constant list of indices.
std::optional<Selection> selection_of(const Graph& graph, const Operator& op) {
    if (op.kind != Kind::Gather || !moved_input(graph, op)) {
        return std::nullopt;
    }
    const Tensor& input = graph.tensors[op.inputs[0]];
    const auto channels = constant_input(graph, op, 1);
    const bool fits = channels && is_feature_map(input) &&
                      graph.tensors[op.inputs[1]].shape.size() == 1 &&
                      axis_of(op.attributes.axis, input.shape.size()) + 1 == input.shape.size() &&
                      input.quantisation == graph.tensors[op.outputs[0]].quantisation;
    return fits ? std::optional(Selection{op.inputs[0], *channels}) : std::nullopt;
}

Operator make_gather(Graph& graph, const Selection& selection, TensorId output) {
    return {.kind = Kind::Gather,
            .type = "GATHER",
            .inputs = {selection.source, add_integers(graph, selection.channels)},
            .outputs = {output},
            .attributes = {.axis = static_cast<int>(graph.tensors[output].shape.size()) - 1}};
}

/// The channels that a traced tensor holds, if it has the source's pixels in their order.
std::optional<Selection> selection_of(const Graph& graph, const Trace& trace,
                                      const Tensor& tensor) {
    const Tensor& source = graph.tensors[trace.selection.source];
    if (tensor.shape.empty() || with_depth(tensor.shape, 1) != with_depth(source.shape, 1) ||
        tensor.quantisation != source.quantisation) {
        return std::nullopt;
    }
    const auto pixels = static_cast<int>(tensor.elements() / tensor.shape.back());
    const auto depth = std::ssize(trace.selection.channels);
    const auto axes = by_axis(trace.walk, {pixels, tensor.shape.back()});
    if (!axes || (pixels > 1 && (*axes)[0].loops != std::vector<Walk::Loop>{{pixels, depth}})) {
        return std::nullopt;
    }
    Selection result{trace.selection.source, indices_of({trace.walk.start, (*axes)[1].loops})};
    for (int64_t& channel : result.channels) {
        if (channel >= depth) {
            return std::nullopt;
        }
        channel = trace.selection.channels[channel];
    }
    return result;
}

class Tracer {
public:
    explicit Tracer(Graph& graph) : graph_(graph) {}

    /// The channels that output `index` selects, if it does and it takes a shuffle to get there.
    std::optional<Selection> trace(const Operator& op, size_t moved, size_t index) {
        const Tensor &input = graph_.tensors[op.inputs[moved]],
                     &output = graph_.tensors[op.outputs[index]];
        const auto known = traces_.find(op.inputs[moved]);
        if (known == traces_.end() && !is_feature_map(input)) {
            return std::nullopt;
        }
        Trace trace = known != traces_.end()
                          ? known->second
                          : Trace{{op.inputs[moved], first_indices(input.shape.back())},
                                  dense_walk(input.elements())};
        trace.shuffled = trace.shuffled || op.kind == Kind::Transpose || op.kind == Kind::Gather;
        if (auto gathered = selection_of(graph_, op)) {
            if (const auto before = selection_of(graph_, trace, input)) {
                gathered->source = before->source;
                for (int64_t& channel : gathered->channels) {
                    channel = before->channels[channel];
                }
            }
            trace = {*gathered, dense_walk(output.elements()), true};
        } else if (const auto walk = follow(graph_, op, index, trace.walk)) {
            trace.walk = *walk;
        } else {
            return std::nullopt;
        }
        auto selection = selection_of(graph_, trace, output);
        if (selection) {
            trace = {*selection, dense_walk(output.elements()), trace.shuffled};
        }
        traces_[op.outputs[index]] = trace;
        const bool gathers =
            selection && trace.shuffled && (op.kind == Kind::Gather || !is_slice(*selection));
        return gathers ? selection : std::nullopt;
    }

private:
    /// Some adjacent channels, which cost nothing as they are.
    [[nodiscard]] bool is_slice(const Selection& selection) const {
        const auto apart = [](int64_t a, int64_t b) { return b != a + 1; };
        return std::ranges::adjacent_find(selection.channels, apart) == selection.channels.end() &&
               std::ssize(selection.channels) < graph_.tensors[selection.source].shape.back();
    }

    Graph& graph_;
    std::map<TensorId, Trace> traces_;
};

void gather_shuffles(Graph& graph) {
    Tracer tracer(graph);
    IdVector<OperatorId, Operator> result;
    std::vector<OperatorId> idle;
    for (Operator op : graph.operators) {
        const auto moved = moved_input(graph, op);
        for (size_t i = 0; moved && i < op.outputs.size(); ++i) {
            if (const auto selection = tracer.trace(op, *moved, i)) {
                const TensorId output = op.outputs[i];
                const OperatorId id = result.add(make_gather(graph, *selection, output));
                op.outputs[i] = add_like(graph, output, graph.tensors[output].shape);
                if (selection->channels ==
                    first_indices(graph.tensors[selection->source].shape.back())) {
                    idle.push_back(id);
                }
            }
        }
        result.push_back(std::move(op));
    }
    graph.operators = std::move(result);
    bypass(graph, idle);
    remove_dead_operators(graph);
}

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

/// A convolution or FULLY_CONNECTED that sums over all channels, or a depthwise convolution that
/// keeps them apart, with constant 8-bit weights.
bool has_plain_weights(const Graph& graph, const Operator& op, bool depthwise) {
    const bool dense = op.kind == Kind::Convolution || op.kind == Kind::FullyConnected;
    if (!(depthwise ? op.kind == Kind::DepthwiseConvolution : dense) || !is_plain(graph, op) ||
        op.attributes.shuffled_weights) {
        return false;
    }
    const Tensor &input = graph.tensors[op.inputs[0]], &weights = graph.tensors[op.inputs[1]];
    const bool biased = op.inputs.size() > 2 && op.inputs[2] != no_tensor;
    return weights.constant() && size_of(weights.type) == 1 && is_feature_map(input) &&
           !weights.quantisation.scales.empty() && weights.shape.back() == input.shape.back() &&
           is_feature_map(graph.tensors[op.outputs[0]]) &&
           graph.tensors[op.outputs[0]].shape.back() == weights.shape[depthwise ? 3 : 0] &&
           (!biased || (graph.tensors[op.inputs[2]].constant() &&
                        graph.tensors[op.inputs[2]].shape.size() == 1));
}

void select_filters(Graph& graph, Operator& op, const Integers& chosen) {
    const size_t axis = op.kind == Kind::DepthwiseConvolution ? 3 : 0;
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
    std::vector<uint8_t> spread(taps * depth,
                                static_cast<uint8_t>(weights.quantisation.zero_points[0]));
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
        select_filters(graph_, result_[writer->second], selection.channels);
        result_[writer->second].outputs[0] = output;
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
