// A channel shuffle reaches us as a run of reshapes, transposes and slices. Each tensor of such a
// run is traced as a walk over the run's source, until one has the source's pixels again.
#include "selections.hpp"

#include "walk.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace carina::passes {
namespace {

using Kind = OperatorKind;

/// A tensor as a walk over a Selection.
struct Trace {
    Selection selection;
    Walk walk;
    bool shuffled = false; ///< A TRANSPOSE or a GATHER is on the way.
};

Integers first_indices(int count) {
    Integers indices(count);
    std::iota(indices.begin(), indices.end(), 0);
    return indices;
}

/// The channels that a traced tensor holds, if it has the source's pixels in their order.
std::optional<Selection> traced_selection(const Graph& graph, const Trace& trace,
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
            if (const auto before = traced_selection(graph_, trace, input)) {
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
        auto selection = traced_selection(graph_, trace, output);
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

/// The axis that `op` and the two operators before it shuffle, with their input and its indices.
std::optional<std::pair<size_t, Selection>> shuffle_ending_in(const Graph& graph, const Uses& uses,
                                                              const Operator& op) {
    const auto before = [&](const Operator* later) {
        const bool is_link =
            later != nullptr && moved_input(graph, *later) && uses.writer[later->inputs[0]];
        return is_link ? &graph.operators[*uses.writer[later->inputs[0]]] : nullptr;
    };
    const Operator* middle = is_reshape(op) ? before(&op) : nullptr;
    const Operator* first =
        middle != nullptr && middle->kind == Kind::Transpose ? before(middle) : nullptr;
    if (first == nullptr || !is_reshape(*first) || !moved_input(graph, *first)) {
        return std::nullopt;
    }
    const Tensor &input = graph.tensors[first->inputs[0]], &output = graph.tensors[op.outputs[0]];
    const bool alike = is_feature_map(input) && input.shape == output.shape &&
                       input.quantisation == output.quantisation;
    const auto walk =
        alike ? follow(graph, *middle, 0, dense_walk(input.elements())) : std::nullopt;
    const auto axes = walk ? by_axis(*walk, input.shape) : std::nullopt;
    if (!axes) {
        return std::nullopt;
    }
    const std::vector<Walk> plain = *by_axis(dense_walk(input.elements()), input.shape);
    const auto [moved, unmoved] = std::ranges::mismatch(*axes, plain);
    if (axes->end() - moved < 2 || !std::equal(moved + 1, axes->end(), unmoved + 1)) {
        return std::nullopt;
    }
    Integers indices = indices_of(*moved);
    for (int64_t& index : indices) {
        index /= unmoved->loops[0].step;
    }
    return std::pair(static_cast<size_t>(moved - axes->begin()),
                     Selection{first->inputs[0], indices});
}

} // namespace

bool is_shuffle(const Operator& op) {
    return op.kind == Kind::Gather && op.type == "SHUFFLE";
}

std::optional<Graph> with_shuffles_gathered(const Graph& graph) {
    const Uses uses(graph);
    std::optional<Graph> result;
    for (const OperatorId id : graph.operators.ids()) {
        if (const auto shuffle = shuffle_ending_in(graph, uses, graph.operators[id])) {
            Graph& changed = result ? *result : result.emplace(graph);
            Operator& gather = changed.operators[id] =
                make_gather(changed, shuffle->second, graph.operators[id].outputs[0]);
            gather.type = "SHUFFLE";
            gather.attributes.axis = static_cast<int>(shuffle->first);
        }
    }
    if (result) {
        remove_dead_operators(*result);
    }
    return result;
}

bool is_feature_map(const Tensor& tensor) {
    return is_plain(tensor) && !tensor.constant() && tensor.type <= DataType::Int16 &&
           tensor.shape.size() >= 2 && tensor.shape.back() <= 65536;
}

Shape with_depth(Shape shape, size_t depth) {
    shape.back() = static_cast<int>(depth);
    return shape;
}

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

} // namespace carina::passes
