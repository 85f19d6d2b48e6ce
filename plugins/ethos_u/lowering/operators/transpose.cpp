// Operators that reorder or repeat a tensor's axes. Each only rewrites strides; the elements move
// when a reader cannot follow those.
#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/recipes/movement.hpp"
#include "ethos_u/lowering/recipes/padding.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

namespace carina::ethos_u {
namespace {

using Kind = OperatorKind;

Strided permuted(const Unfolded& value, const std::vector<size_t>& order) {
    Unfolded result = value;
    for (size_t i = 0; i < order.size(); ++i) {
        result.factors[i] = value.factors[order[i]];
    }
    return result.folded();
}

void lower_transpose(Builder& builder, const Node& node) {
    const std::vector<int>& shape = node.input().shape;
    std::vector<size_t> order;
    for (const int64_t axis : node.input(1).integers()) {
        order.push_back(axis_within(axis, shape.size()));
    }
    builder.define(node.output_id(), permuted(unfolded(builder, node.input_id(), shape), order));
}

void lower_trade_depth(Builder& builder, const Node& node) {
    const auto [n, h, w, c] = shape4_of(node.input().shape);
    const int block = node.attributes().block_size;
    const std::vector<int> shape = node.op.kind == Kind::DepthToSpace
                                       ? std::vector{n * h, w, block, c / block}
                                       : std::vector{n * h / block, block, w / block, block * c};
    builder.define(node.output_id(),
                   permuted(unfolded(builder, node.input_id(), shape), {0, 2, 1, 3}));
}

/// The spatial side of SPACE_TO_BATCH_ND or BATCH_TO_SPACE_ND, with its margins, in a temporary.
struct Blocked {
    Strided whole;    ///< With the axes of the spatial tensor.
    Strided by_batch; ///< The same elements in the order of the batched one.
    Padding margins;
};

Blocked blocked_of(Builder& builder, const Node& node, const Tensor& spatial) {
    const std::vector<int64_t> blocks = node.input(1).integers();
    const std::vector<int64_t> margins = node.input(2).integers();
    std::vector<int> shape = spatial.shape;
    Padding padding{node.input_id(), std::vector<int>(shape.size()), std::vector<int>(shape.size()),
                    zero_point_of(node.output())};
    for (size_t i = 0; i < blocks.size(); ++i) {
        padding.before[i + 1] = static_cast<int>(margins[2 * i]);
        padding.after[i + 1] = static_cast<int>(margins[2 * i + 1]);
        shape[i + 1] += padding.before[i + 1] + padding.after[i + 1];
    }
    const Strided whole = builder.temporary_value(spatial.type, shape);
    Strided by_batch = whole;
    for (size_t i = 0; i < blocks.size(); ++i) {
        const Axis axis = whole.axes[i + 1];
        const int block = static_cast<int>(blocks[i]);
        by_batch.axes[2 * i + 1] = {axis.size / block, axis.stride * block};
        by_batch.axes.insert(by_batch.axes.begin() + static_cast<ptrdiff_t>(i),
                             {block, axis.stride});
    }
    return {whole, by_batch, padding};
}

void lower_trade_batch(Builder& builder, const Node& node) {
    if (node.op.kind == Kind::SpaceToBatch) {
        const Blocked blocked = blocked_of(builder, node, node.input());
        emit_padded(builder, blocked.margins, blocked.whole);
        builder.define(node.output_id(), blocked.by_batch);
        return;
    }
    const Blocked blocked = blocked_of(builder, node, node.output());
    emit_move(builder, builder.value(node.input_id()), blocked.by_batch);
    Strided cropped = blocked.whole;
    for (size_t axis = 0; axis < cropped.axes.size(); ++axis) {
        cropped = sliced(cropped, axis, blocked.margins.before[axis], node.output().shape[axis]);
    }
    builder.define(node.output_id(), cropped);
}

void lower_reverse(Builder& builder, const Node& node) {
    const std::vector<int>& shape = node.input().shape;
    Unfolded value = unfolded(builder, node.input_id(), shape);
    std::vector<bool> reversed(shape.size());
    for (const int64_t axis : node.input(1).integers()) {
        reversed[axis_within(axis, shape.size())] = true;
    }
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        for (size_t i = 0; reversed[axis] && i < value.factors[axis].size(); ++i) {
            Axis& factor = value.factors[axis][i];
            value.base.offset += (factor.size - 1) * factor.stride;
            factor.stride = -factor.stride;
        }
    }
    builder.define(node.output_id(), value.folded());
}

void lower_tile(Builder& builder, const Node& node) {
    const std::vector<int>& tiled = node.output().shape;
    std::vector<int> shape = node.input().shape;
    shape.insert(shape.begin(), tiled.size() - shape.size(), 1);
    Unfolded value = unfolded(builder, node.input_id(), shape);
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        value.factors[axis].insert(value.factors[axis].begin(), {tiled[axis] / shape[axis], 0});
    }
    builder.define(node.output_id(), value.folded());
}

} // namespace

void add_transpose(Rules& all) {
    const std::string view = "A view where the readers can follow it, and else a copy.";
    all.push_back(movement("TRANSPOSE", {Kind::Transpose},
                           view + " Any rank and order; runs of them are joined.",
                           {constant_integers(1, "The order")}, lower_transpose));
    all.push_back(movement("DEPTH_TO_SPACE, SPACE_TO_DEPTH",
                           {Kind::DepthToSpace, Kind::SpaceToDepth}, view, {}, lower_trade_depth));
    all.push_back(
        movement("SPACE_TO_BATCH_ND, BATCH_TO_SPACE_ND", {Kind::SpaceToBatch, Kind::BatchToSpace},
                 "Copies. Around a convolution, a pass turns the pair into its dilation first.",
                 {constant_integers(1, "The block's shape"), constant_integers(2, "The margins")},
                 lower_trade_batch));
    all.push_back(movement("REVERSE_V2", {Kind::Reverse},
                           "A copy that writes backwards, along any axes.",
                           {constant_integers(1, "The axes")}, lower_reverse));
    all.push_back(movement("TILE, BROADCAST_TO", {Kind::Tile, Kind::BroadcastTo},
                           "A broadcasting copy.",
                           {constant_integers(1, "The multiples or the shape")}, lower_tile));
}

} // namespace carina::ethos_u
