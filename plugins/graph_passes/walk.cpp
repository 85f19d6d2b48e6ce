#include "walk.hpp"

#include <cstring>
#include <numeric>

namespace carina::passes {
namespace {

using Kind = OperatorKind;

/// The axes' loops nested, and merged where one carries on from the next.
Walk nested(int64_t start, const std::vector<Walk>& axes) {
    Walk walk{start, {}};
    for (const Walk& axis : axes) {
        walk.start += axis.start;
        for (const Walk::Loop& loop : axis.loops) {
            if (loop.count == 1) {
                continue;
            }
            if (!walk.loops.empty() && walk.loops.back().step == loop.count * loop.step) {
                walk.loops.back() = {walk.loops.back().count * loop.count, loop.step};
            } else {
                walk.loops.push_back(loop);
            }
        }
    }
    return walk;
}

int64_t product(Shape::const_iterator from, Shape::const_iterator to) {
    return std::accumulate(from, to, int64_t{1}, std::multiplies());
}

std::optional<Walk> cut(const Walk& axis, int size, Cut taken) {
    if (taken.count == size && taken.step == 1) {
        return axis;
    }
    if (axis.loops.size() == 1) {
        const int64_t step = axis.loops[0].step;
        return Walk{taken.begin * step, {{taken.count, taken.step * step}}};
    }
    // Of several loops, only whole turns of the outermost can be taken, or one element.
    const int64_t turn = size / axis.loops[0].count;
    if (taken.count == 1) {
        Walk one;
        int64_t index = taken.begin;
        for (auto loop = axis.loops.rbegin(); loop != axis.loops.rend(); ++loop) {
            one.start += index % loop->count * loop->step;
            index /= loop->count;
        }
        return one;
    }
    if (taken.step != 1 || taken.begin % turn != 0 || taken.count % turn != 0) {
        return std::nullopt;
    }
    Walk part{taken.begin / turn * axis.loops[0].step, axis.loops};
    part.loops[0].count = taken.count / turn;
    return part;
}

/// What an operator that slices takes of each axis for its output `index`.
std::optional<std::vector<Cut>> cuts_of(const Graph& graph, const Operator& op, size_t index,
                                        const Shape& shape) {
    if (op.kind == Kind::Slice || op.kind == Kind::StridedSlice) {
        const auto slicing = slicing_of(graph, op);
        return slicing ? std::optional(slicing->cuts) : std::nullopt;
    }
    std::vector<Cut> cuts;
    for (const int size : shape) {
        cuts.push_back({0, 1, size});
    }
    if (op.kind == Kind::Unpack || op.kind == Kind::Gather) {
        const auto chosen = op.kind == Kind::Unpack ? Integers{static_cast<int64_t>(index)}
                                                    : constant_input(graph, op, 1);
        if (!chosen || chosen->size() != 1) {
            return std::nullopt;
        }
        cuts[axis_of(op.attributes.axis, shape.size())] = {static_cast<int>((*chosen)[0]), 1, 1};
        return cuts;
    }
    const auto named = constant_input(graph, op, op.kind == Kind::Split ? 0 : 2);
    if (!named || !output_shapes(graph, op)) {
        return std::nullopt;
    }
    const size_t axis = axis_of((*named)[0], shape.size());
    cuts[axis].count = graph.tensors[op.outputs[index]].shape[axis];
    for (size_t i = 0; i < index; ++i) {
        cuts[axis].begin += graph.tensors[op.outputs[i]].shape[axis];
    }
    return cuts;
}

Walk permuted(int64_t start, const std::vector<Walk>& axes, const Integers& permutation) {
    std::vector<Walk> order;
    for (const int64_t axis : permutation) {
        order.push_back(axes[axis_of(axis, axes.size())]);
    }
    return nested(start, order);
}

std::vector<Walk> dense_axes(const Shape& shape) {
    return *by_axis(dense_walk(product(shape.begin(), shape.end())), shape);
}

} // namespace

Walk dense_walk(int64_t elements) {
    return nested(0, {Walk{0, {{elements, 1}}}});
}

std::optional<std::vector<Walk>> by_axis(const Walk& walk, const Shape& shape) {
    std::vector<Walk> axes(shape.size());
    std::vector<Walk::Loop> left = walk.loops;
    for (size_t axis = shape.size(); axis-- > 0;) {
        for (int64_t size = shape[axis]; size > 1;) {
            Walk::Loop& loop = left.back();
            const int64_t count = std::min(size, loop.count);
            if (std::max(size, loop.count) % count != 0) {
                return std::nullopt;
            }
            axes[axis].loops.insert(axes[axis].loops.begin(), {count, loop.step});
            size /= count;
            loop = {loop.count / count, loop.step * count};
            if (loop.count == 1) {
                left.pop_back();
            }
        }
    }
    return axes;
}

Integers indices_of(const Walk& walk) {
    Integers indices{walk.start};
    for (const Walk::Loop& loop : walk.loops) {
        Integers finer;
        finer.reserve(indices.size() * loop.count);
        for (const int64_t index : indices) {
            for (int64_t i = 0; i < loop.count; ++i) {
                finer.push_back(index + i * loop.step);
            }
        }
        indices = std::move(finer);
    }
    return indices;
}

std::optional<size_t> moved_input(const Graph& graph, const Operator& op) {
    const bool slices = op.kind >= Kind::Unpack && op.kind <= Kind::Gather;
    if (!(slices || is_reshape(op) || op.kind == Kind::Transpose) || !is_plain(graph, op) ||
        op.attributes.batch_axes != 0) {
        return std::nullopt;
    }
    const size_t index = data_input(op);
    const Tensor& input = graph.tensors[op.inputs[index]];
    for (const TensorId id : op.outputs) {
        const Tensor& output = graph.tensors[id];
        if (output.type != input.type || output.elements() == 0) {
            return std::nullopt;
        }
    }
    return index;
}

std::optional<Walk> follow(const Graph& graph, const Operator& op, size_t index,
                           const Walk& input) {
    if (is_reshape(op)) {
        return input;
    }
    const Shape& shape = graph.tensors[op.inputs[data_input(op)]].shape;
    auto axes = by_axis(input, shape);
    if (axes && op.kind == Kind::Transpose) {
        const auto permutation = constant_input(graph, op, 1);
        return permutation ? std::optional(permuted(input.start, *axes, *permutation))
                           : std::nullopt;
    }
    const auto cuts = axes ? cuts_of(graph, op, index, shape) : std::nullopt;
    if (!cuts) {
        return std::nullopt;
    }
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        const auto part = cut((*axes)[axis], shape[axis], (*cuts)[axis]);
        if (!part) {
            return std::nullopt;
        }
        (*axes)[axis] = *part;
    }
    return nested(input.start, *axes);
}

Walk transposed_walk(const Shape& shape, const Integers& permutation) {
    return permuted(0, dense_axes(shape), permutation);
}

Walk broadcast_walk(const Shape& shape, const Shape& result) {
    std::vector<Walk> axes = dense_axes(shape);
    axes.insert(axes.begin(), result.size() - shape.size(), {});
    for (size_t axis = 0; axis < result.size(); ++axis) {
        if (axes[axis].loops.empty()) {
            axes[axis].loops = {{result[axis], 0}};
        }
    }
    return nested(0, axes);
}

Bytes pick(const Tensor& tensor, const Integers& indices) {
    const size_t width = size_of(tensor.type);
    std::vector<uint8_t> bytes(indices.size() * width);
    for (size_t i = 0; i < indices.size(); ++i) {
        std::memcpy(&bytes[i * width], tensor.data.data() + indices[i] * width, width);
    }
    return Bytes(std::move(bytes));
}

Integers indices_along(const Shape& shape, size_t axis, const Integers& chosen) {
    const auto at = shape.begin() + static_cast<std::ptrdiff_t>(axis);
    const int64_t outer = product(shape.begin(), at), inner = product(at + 1, shape.end());
    Integers indices;
    for (int64_t i = 0; i < outer; ++i) {
        for (const int64_t index : chosen) {
            for (int64_t k = 0; k < inner; ++k) {
                indices.push_back((i * *at + index) * inner + k);
            }
        }
    }
    return indices;
}

} // namespace carina::passes
