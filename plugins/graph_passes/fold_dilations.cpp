// TensorFlow spells a dilated convolution as SPACE_TO_BATCH_ND, a plain convolution and
// BATCH_TO_SPACE_ND; in one dimension, with a reshape on each side of the convolution. This turns
// that back into one convolution, after a PAD.
#include "edits.hpp"
#include "passes.hpp"

#include <algorithm>

namespace carina::passes {
namespace {

using Kind = OperatorKind;

/// The operators from SPACE_TO_BATCH_ND to BATCH_TO_SPACE_ND, each the only reader of the last.
struct Chain {
    std::vector<OperatorId> operators;
    OperatorId convolution{};
    Integers dilations; ///< Height and width.
    Integers padding;   ///< Before and after, for each of the input's axes.
};

std::optional<Chain> follow_chain(const Graph& graph, const Uses& uses, OperatorId first) {
    Chain chain{{first}};
    const auto advance = [&](const auto& wanted) {
        const TensorId output = graph.operators[chain.operators.back()].outputs[0];
        const auto next = uses.only_reader(output);
        const bool found = next && wanted(graph.operators[*next]) &&
                           is_plain(graph, graph.operators[*next]) &&
                           graph.operators[*next].inputs[0] == output;
        if (found) {
            chain.operators.push_back(*next);
        }
        return found;
    };
    advance(is_reshape);
    if (!advance([](const Operator& op) {
            const Attributes& a = op.attributes;
            return (op.kind == Kind::Convolution || op.kind == Kind::DepthwiseConvolution) &&
                   !a.same_padding && a.stride_y == 1 && a.stride_x == 1 && a.dilation_y == 1 &&
                   a.dilation_x == 1;
        })) {
        return std::nullopt;
    }
    chain.convolution = chain.operators.back();
    advance(is_reshape);
    return advance([](const Operator& op) { return op.kind == Kind::BatchToSpace; })
               ? std::optional(chain)
               : std::nullopt;
}

/// `shape` as the convolution sees it: one of 3 axes gains an axis of size 1 at `unit_axis`.
Shape with_unit_axis(Shape shape, int unit_axis) {
    if (shape.size() == 3) {
        shape.insert(shape.begin() + unit_axis, 1);
    }
    return shape;
}

std::optional<Chain> find_chain(const Graph& graph, const Uses& uses, OperatorId first) {
    const Operator& spread = graph.operators[first];
    auto chain = spread.kind == Kind::SpaceToBatch && is_plain(graph, spread)
                     ? follow_chain(graph, uses, first)
                     : std::nullopt;
    if (!chain) {
        return std::nullopt;
    }
    const Operator& convolution = graph.operators[chain->convolution];
    const Operator& collect = graph.operators[chain->operators.back()];
    const auto blocks = constant_input(graph, spread, 1), pads = constant_input(graph, spread, 2);
    const auto crops = constant_input(graph, collect, 2);
    if (!blocks || !pads || !crops || blocks != constant_input(graph, collect, 1)) {
        return std::nullopt;
    }
    const auto tensor = [&](TensorId id) -> const Tensor& { return graph.tensors[id]; };
    const auto alike = [&](TensorId a, TensorId b) {
        return tensor(a).type == tensor(b).type && tensor(a).quantisation == tensor(b).quantisation;
    };
    const int unit_axis = tensor(convolution.inputs[0]).shape[1] == 1 ? 1 : 2;
    if (with_unit_axis(tensor(spread.outputs[0]).shape, unit_axis) !=
            tensor(convolution.inputs[0]).shape ||
        with_unit_axis(tensor(collect.inputs[0]).shape, unit_axis) !=
            tensor(convolution.outputs[0]).shape ||
        !alike(spread.inputs[0], spread.outputs[0]) ||
        !alike(spread.inputs[0], convolution.inputs[0]) ||
        !alike(convolution.outputs[0], collect.outputs[0])) {
        return std::nullopt;
    }
    chain->dilations = *blocks;
    chain->padding = {0, 0, 0, 0};
    for (size_t i = 0; i < pads->size(); ++i) {
        chain->padding.insert(chain->padding.end() - 2, (*pads)[i] - (*crops)[i]);
    }
    if (blocks->size() == 1) {
        chain->dilations.insert(chain->dilations.begin() + unit_axis - 1, 1);
        chain->padding.insert(chain->padding.begin() + std::ptrdiff_t{2} * unit_axis, 2, 0);
    }
    return std::ranges::min(chain->padding) >= 0 ? chain : std::nullopt;
}

std::vector<Operator> dilated_form(Graph& graph, const Chain& chain) {
    Operator convolution = graph.operators[chain.convolution];
    TensorId input = graph.operators[chain.operators.front()].inputs[0];
    const TensorId output = graph.operators[chain.operators.back()].outputs[0];
    const int unit_axis = graph.tensors[convolution.inputs[0]].shape[1] == 1 ? 1 : 2;
    const bool flat = graph.tensors[input].shape.size() == 3;
    Shape shape = with_unit_axis(graph.tensors[input].shape, unit_axis);
    std::vector<Operator> result;
    if (flat) {
        result.push_back(make_reshape(graph, input, add_like(graph, input, shape)));
        input = result.back().outputs[0];
    }
    const Shape result_shape = with_unit_axis(graph.tensors[output].shape, unit_axis);
    bool same = true;
    for (const size_t axis : {1, 2}) {
        const int64_t before = chain.padding[2 * axis], all = before + chain.padding[2 * axis + 1];
        same = same && shape[axis] == result_shape[axis] && before == all / 2;
        shape[axis] += static_cast<int>(all);
    }
    if (!same && std::ranges::max(chain.padding) > 0) {
        result.push_back({.kind = Kind::Pad,
                          .type = "PAD",
                          .inputs = {input, add_integers(graph, chain.padding, {4, 2})},
                          .outputs = {add_like(graph, input, shape)}});
        input = result.back().outputs[0];
    }
    convolution.origin.reset();
    convolution.attributes.same_padding = same;
    convolution.attributes.dilation_y = static_cast<int>(chain.dilations[0]);
    convolution.attributes.dilation_x = static_cast<int>(chain.dilations[1]);
    convolution.inputs[0] = input;
    convolution.outputs[0] = flat ? add_like(graph, output, result_shape) : output;
    result.push_back(convolution);
    if (flat) {
        result.push_back(make_reshape(graph, convolution.outputs[0], output));
    }
    return result;
}

} // namespace

void fold_dilations(Graph& graph) {
    const Uses uses(graph);
    IdVector<OperatorId, std::optional<Chain>> ending_at(graph.operators.size());
    IdVector<OperatorId, Operator> result;
    for (const OperatorId id : graph.operators.ids()) {
        if (auto chain = find_chain(graph, uses, id)) {
            ending_at[chain->operators.back()] = chain;
        }
        if (ending_at[id]) {
            const std::vector<Operator> operators = dilated_form(graph, *ending_at[id]);
            result.insert(result.end(), operators.begin(), operators.end());
        } else {
            result.push_back(graph.operators[id]);
        }
    }
    graph.operators = std::move(result);
    remove_dead_operators(graph);
}

} // namespace carina::passes
