// The shapes of operators that move, reduce or combine elements, and the way in for all kinds.
#include "operands.hpp"

#include <algorithm>
#include <numeric>

namespace carina {
namespace {

using Kind = OperatorKind;
using Result = std::optional<Sizes>;

int64_t elements_of(const Sizes& sizes) {
    const Shape shape = narrowed(sizes);
    return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

int64_t share(const char* what, int64_t size, int64_t parts) {
    if (parts <= 0 || size % parts != 0) {
        throw Error(std::string(what) + " of " + std::to_string(size) + " cannot be divided by " +
                    std::to_string(parts));
    }
    return size / parts;
}

Result reduce(const Operands& in, bool keep_axes) {
    const Sizes input = in.shape(0);
    const auto axes = in.values(1);
    if (!axes) {
        return std::nullopt;
    }
    std::vector<bool> reduced(input.size());
    for (size_t i = 0; i < axes->size() && !input.empty(); ++i) {
        reduced[checked_axis((*axes)[i], input.size())] = true;
    }
    Sizes result;
    for (size_t axis = 0; axis < input.size(); ++axis) {
        if (keep_axes || !reduced[axis]) {
            result.push_back(reduced[axis] ? 1 : input[axis]);
        }
    }
    return result;
}

Result reshape(const Operands& in) {
    const int64_t elements = in.input(0).elements();
    if (!in.output().dynamic) {
        checked("the size of the output", in.output().elements(), elements, elements);
        return Sizes(in.output().shape.begin(), in.output().shape.end());
    }
    Result asked = in.op().kind == Kind::Reshape && in.has(1) ? in.values(1) : std::nullopt;
    if (in.op().kind == Kind::ExpandDims) {
        if (const auto axis = in.values(1, 1)) {
            asked = in.shape(0);
            asked->insert(asked->begin() + checked_axis((*axis)[0], asked->size() + 1), 1);
        }
    }
    if (asked) {
        if (const auto rest = std::ranges::find(*asked, -1); rest != asked->end()) {
            *rest = 1;
            *rest = share("an input", elements, elements_of(*asked));
        }
        checked("the size of the output", elements_of(*asked), elements, elements);
    }
    return asked;
}

Result transpose(const Operands& in) {
    const Sizes input = in.shape(0);
    Result result = in.values(1, input.size());
    std::vector<bool> taken(input.size());
    for (size_t i = 0; result && i < input.size(); ++i) {
        const size_t axis = checked_axis((*result)[i], input.size());
        if (taken[axis]) {
            throw Error("its permutation names axis " + std::to_string(axis) + " twice");
        }
        taken[axis] = true;
        (*result)[i] = input[axis];
    }
    return result;
}

Result pad(const Operands& in) {
    Sizes result = in.shape(0);
    const auto amounts = in.values(1, 2 * result.size());
    if (in.has(2)) {
        in.expect_elements(2, 1);
    }
    if (!amounts) {
        return std::nullopt;
    }
    for (size_t axis = 0; axis < result.size(); ++axis) {
        const int64_t most = in.op().kind == Kind::Pad
                                 ? INT32_MAX
                                 : result[axis] - (in.attributes().symmetric ? 0 : 1);
        result[axis] += checked("a padding", (*amounts)[2 * axis], 0, most) +
                        checked("a padding", (*amounts)[2 * axis + 1], 0, most);
    }
    return result;
}

Result tile(const Operands& in) {
    const Sizes input = in.shape(0);
    Result result = in.values(1, input.size());
    for (size_t axis = 0; result && axis < input.size(); ++axis) {
        (*result)[axis] *= input[axis];
    }
    return result;
}

Result broadcast_to(const Operands& in) {
    const auto asked = in.values(1);
    if (asked && broadcast(in.shape(0), *asked) != *asked) {
        throw Error("the input does not fit the shape " + to_text(narrowed(*asked)));
    }
    return asked;
}

Sizes reverse(const Operands& in) {
    for (const int64_t axis : in.values(1).value_or(Sizes())) {
        checked_axis(axis, in.input(0).shape.size());
    }
    return in.shape(0);
}

Sizes join(const Operands& in) {
    Sizes result = in.shape(0);
    const Kind kind = in.op().kind;
    const size_t count = in.op().inputs.size();
    if (kind == Kind::Concatenate) {
        const size_t axis = checked_axis(in.attributes().axis, result.size());
        Sizes part = result;
        for (size_t i = 1; i < count; ++i) {
            part[axis] = in.shape(i, part.size(), part.size())[axis];
            in.expect_shape(i, part);
            result[axis] += part[axis];
        }
        return result;
    }
    for (size_t i = 1; i < count; ++i) {
        in.expect_shape(i, result);
    }
    if (kind == Kind::Pack) {
        result.insert(result.begin() + checked_axis(in.attributes().axis, result.size() + 1),
                      static_cast<int64_t>(count));
    }
    return result;
}

Sizes gather(const Operands& in) {
    const Sizes input = in.shape(0), indices = in.shape(1);
    const size_t axis = checked_axis(in.attributes().axis, input.size());
    const int batch = in.attributes().batch_axes;
    const auto rank = static_cast<int64_t>(indices.size());
    const int64_t shared = checked("the number of batch axes", batch < 0 ? batch + rank : batch, 0,
                                   std::min(static_cast<int64_t>(axis), rank));
    for (int64_t i = 0; i < shared; ++i) {
        checked("a batch dimension of the indices", indices[i], input[i], input[i]);
    }
    for (const int64_t index : in.values(1).value_or(Sizes())) {
        checked("an index", index, 0, input[axis] - 1);
    }
    Sizes result(input.begin(), input.begin() + axis);
    result.insert(result.end(), indices.begin() + shared, indices.end());
    result.insert(result.end(), input.begin() + axis + 1, input.end());
    return result;
}

Sizes gather_points(const Operands& in) {
    const Sizes input = in.shape(0);
    Sizes result = in.shape(1, 1, 8);
    const int64_t depth = checked("the length of an index", result.back(), 1, std::ssize(input));
    const Sizes indices = in.values(1).value_or(Sizes());
    for (size_t i = 0; i < indices.size(); ++i) {
        checked("an index", indices[i], 0, input[i % depth] - 1);
    }
    result.pop_back();
    result.insert(result.end(), input.begin() + depth, input.end());
    return result;
}

Sizes trade_depth(const Operands& in) {
    const Sizes s = in.shape(0, 4, 4);
    const int64_t block = checked("the block size", in.attributes().block_size, 1, 65536);
    if (in.op().kind == Kind::DepthToSpace) {
        return {s[0], s[1] * block, s[2] * block, share("a depth", s[3], block * block)};
    }
    return {s[0], share("a height", s[1], block), share("a width", s[2], block),
            s[3] * block * block};
}

Result trade_batch(const Operands& in) {
    Sizes result = in.shape(0, 3, 4);
    const size_t axes = result.size() - 2;
    const auto blocks = in.values(1, axes), margins = in.values(2, 2 * axes);
    if (!blocks || !margins) {
        return std::nullopt;
    }
    for (size_t i = 0; i < axes; ++i) {
        const int64_t block = checked("the block size", (*blocks)[i], 1, 65536);
        const int64_t margin = checked("a margin", (*margins)[2 * i], 0) +
                               checked("a margin", (*margins)[2 * i + 1], 0);
        const bool to_batch = in.op().kind == Kind::SpaceToBatch;
        int64_t& size = result[1 + i];
        size = to_batch ? share("a padded size", size + margin, block) : size * block - margin;
        result[0] = to_batch ? result[0] * block : share("a batch", result[0], block);
    }
    return result;
}

Result range(const Operands& in) {
    if (in.output().type != DataType::Int32 && in.output().type != DataType::Int64) {
        return std::nullopt;
    }
    const auto start = in.values(0, 1), limit = in.values(1, 1), step = in.values(2, 1);
    if (!start || !limit || !step) {
        return std::nullopt;
    }
    const int64_t distance = ((*limit)[0] - (*start)[0]) * ((*step)[0] < 0 ? -1 : 1);
    return Sizes{divide_up(checked("the length of a range", distance, 0),
                           checked("the step of a range", std::abs((*step)[0]), 1))};
}

/// The operators that have several outputs.
std::optional<std::vector<Shape>> parts(const Operands& in) {
    const Kind kind = in.op().kind;
    const auto count = std::ssize(in.op().outputs);
    Sizes part = in.shape(kind == Kind::Split ? 1 : 0);
    if (kind == Kind::Unpack) {
        const size_t axis = checked_axis(in.attributes().axis, part.size());
        checked("the number of outputs", count, part[axis], part[axis]);
        part.erase(part.begin() + axis);
        return std::vector(count, narrowed(part));
    }
    const auto axes = in.values(kind == Kind::Split ? 0 : 2, 1);
    Result sizes = kind == Kind::Split ? Sizes() : in.values(1, count);
    if (!axes || !sizes) {
        return std::nullopt;
    }
    int64_t& size = part[checked_axis((*axes)[0], part.size())];
    if (kind == Kind::Split) {
        sizes->assign(count, share("an axis", size, count));
    }
    const int64_t total = std::accumulate(sizes->begin(), sizes->end(), int64_t{0});
    if (const auto rest = std::ranges::find(*sizes, -1); rest != sizes->end()) {
        *rest += size - total;
    } else {
        checked("the sum of the parts", total, size, size);
    }
    std::vector<Shape> shapes;
    for (const int64_t taken : *sizes) {
        size = taken;
        shapes.push_back(narrowed(part));
    }
    return shapes;
}

Result only_shape(const Graph& graph, const Operands& in) {
    const Kind kind = in.op().kind;
    if (kind >= Kind::Abs && kind <= Kind::Cast) {
        return in.shape(0);
    }
    if (kind >= Kind::Add && kind <= Kind::RightShift && kind != Kind::AddN) {
        return broadcast(in.shape(0), in.shape(1));
    }
    if (kind >= Kind::Mean && kind <= Kind::ReduceAll) {
        return reduce(in, in.attributes().keep_axes);
    }
    switch (kind) {
    case Kind::ArgMax:
    case Kind::ArgMin: in.expect_elements(1, 1); return reduce(in, false);
    case Kind::Softmax:
    case Kind::LogSoftmax:
    case Kind::L2Normalise: return in.shape(0, 1, 8);
    case Kind::Reshape:
    case Kind::Squeeze:
    case Kind::ExpandDims: return reshape(in);
    case Kind::Transpose: return transpose(in);
    case Kind::Reverse: return reverse(in);
    case Kind::Tile: return tile(in);
    case Kind::BroadcastTo: return broadcast_to(in);
    case Kind::Pad:
    case Kind::MirrorPad: return pad(in);
    case Kind::AddN:
    case Kind::Concatenate:
    case Kind::Pack: return join(in);
    case Kind::Slice:
    case Kind::StridedSlice: {
        const auto slicing = slicing_of(graph, in.op());
        return slicing ? Result(Sizes(slicing->shape.begin(), slicing->shape.end())) : Result();
    }
    case Kind::Gather: return gather(in);
    case Kind::GatherNd: return gather_points(in);
    case Kind::DepthToSpace:
    case Kind::SpaceToDepth: return trade_depth(in);
    case Kind::SpaceToBatch:
    case Kind::BatchToSpace: return trade_batch(in);
    case Kind::Shape: return Sizes{std::ssize(in.input(0).shape)};
    case Kind::Rank: return Sizes();
    case Kind::Fill: in.expect_elements(1, 1); return in.values(0);
    case Kind::ZerosLike: return in.shape(0);
    case Kind::Range: return range(in);
    case Kind::IntegerSum: return reduce(in, true);
    default: return kind >= Kind::IntegerConvolution ? integer_shape(in) : layer_shape(in);
    }
}

} // namespace

std::optional<std::vector<Shape>> output_shapes(const Graph& graph, const Operator& op) {
    if (op.kind == Kind::Opaque || op.kind == Kind::Custom) {
        return std::nullopt;
    }
    const Operands in(graph, op);
    const bool several = op.kind >= Kind::Unpack && op.kind <= Kind::SplitSizes;
    checked("the number of outputs", std::ssize(op.outputs), 1, several ? INT32_MAX : 1);
    if (std::ranges::find(op.outputs, no_tensor) != op.outputs.end()) {
        throw Error("an output is missing");
    }
    const auto dynamic = [&](TensorId id) { return id != no_tensor && graph.tensors[id].dynamic; };
    if (in.input(0).dynamic || std::ranges::any_of(op.inputs, dynamic)) {
        return std::nullopt;
    }
    if (several) {
        return parts(in);
    }
    const Result sizes = only_shape(graph, in);
    return sizes ? std::optional(std::vector<Shape>(1, narrowed(*sizes))) : std::nullopt;
}

void settle_shapes(Graph& graph, const Operator& op) {
    const auto dynamic = [&](TensorId id) { return id != no_tensor && graph.tensors[id].dynamic; };
    const auto shapes =
        std::ranges::any_of(op.outputs, dynamic) ? output_shapes(graph, op) : std::nullopt;
    for (size_t i = 0; shapes && i < shapes->size(); ++i) {
        if (Tensor& output = graph.tensors[op.outputs[i]]; output.dynamic) {
            output.shape = (*shapes)[i];
            output.dynamic = false;
        }
    }
}

} // namespace carina
