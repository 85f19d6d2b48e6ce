#include "ethos_u/lowering/recipes/reduction.hpp"

#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace carina::ethos_u {
namespace {

constexpr int max_pool_height = 256;

View pool_maximum(Builder& builder, const View& input, const Kernel& window, Shape4 shape) {
    if (int64_t{window.height} * window.width > max_pool_taps) {
        refuse_size(fmt::format("a maximum is taken over {} values", window.height * window.width));
    }
    const View result = builder.temporary(input.type, shape);
    emit_window(builder, TaskKind::MaxPool, window, input, result, {});
    return result;
}

/// Takes the larger of each pixel's front and back half until one channel is left. Every step
/// keeps the rows and pixels of its input, so a large map can be streamed through.
View halving_maximum(Builder& builder, View input) {
    while (input.shape.c > 1) {
        Shape4 half = input.shape;
        half.c = divide_up(half.c, 2);
        const View larger = builder.temporary(input.type, half);
        emit_binary(builder, TaskKind::Maximum, sub_view(input, {0, 0, 0, 0}, half),
                    sub_view(input, {0, 0, 0, input.shape.c - half.c}, half), larger, {});
        input = larger;
    }
    return input;
}

/// Pools each pixel's channels as a row of pixels. Pixels of one channel would leave most lanes
/// idle, so a long row is first cut into deep pieces; they may overlap, as a maximum allows.
View depth_maximum(Builder& builder, const View& input) {
    const Shape4 shape = input.shape;
    const int pixels = shape.n * shape.h * shape.w, bytes = size_of(input.type);
    if (pixels >= 1024 && shape.h > 1 && shape.w > 4 && shape.c <= 64) {
        return halving_maximum(builder, input);
    }
    View rows = view_or_copy(builder, strided_of(input), {1, pixels, 1, shape.c});
    const auto in_pieces = [&](int pieces, int step) {
        const int depth = rows.shape.c - (pieces - 1) * step;
        rows.shape = {1, pixels, pieces, depth};
        rows.stride_x = int64_t{step} * bytes;
        rows = pool_maximum(builder, rows, {.width = pieces}, {1, pixels, 1, depth});
    };
    if (const int step = shape.c > 256 ? 32 : 16; shape.c >= 2 * step) {
        in_pieces(shape.c / step, step);
    }
    in_pieces(rows.shape.c, 1);
    return dense_as(rows, {shape.n, shape.h, shape.w, 1});
}

} // namespace

bool emit_global_sum(Builder& builder, const View& input, const View& output, Arithmetic stage) {
    constexpr int64_t least_streamed_bytes = 4096;
    constexpr int least_width = 4, longest = 64; // 64 sums of 9 bits fit an int16, and one kernel.
    const Shape4 shape = input.shape;
    if (builder.options().edition < 3 || size_of(input.type) != 1 || shape.n > 1 ||
        output.shape != Shape4{.c = shape.c} || std::max(shape.h, shape.w) > longest ||
        stage.wraps) {
        return false;
    }
    const auto sum = [&](const View& from, int width, const View& to, Arithmetic arithmetic) {
        const Kernel kernel{from.shape.h / to.shape.h, width};
        arithmetic.weights = std::make_shared<Weights>(
            Weights{shape.c, kernel.height, width, 1,
                    std::vector<int16_t>(static_cast<size_t>(shape.c) * kernel.height * width, 1)});
        arithmetic.channels.assign(shape.c, {0, std::exchange(arithmetic.output_scale, {})});
        emit_window(builder, TaskKind::Depthwise, kernel, from, to, std::move(arithmetic));
    };
    if (shape.h > 1 && shape.w >= least_width && shape.elements() >= least_streamed_bytes &&
        builder.lean()) {
        Arithmetic rows;
        rows.input_zero_point = std::exchange(stage.input_zero_point, 0);
        const View sums = builder.temporary(DataType::Int16, {1, shape.h, 1, shape.c});
        sum(input, shape.w, sums, rows);
        sum(sums, 1, output, stage);
        return true;
    }
    // A channel's record and its weights of one bit each may have to be waited for.
    const double fetching =
        shape.c * (10 + shape.h * shape.w / 8.0) * builder.options().cycles_per_constant_byte;
    const auto cycles = [&](TaskKind kind) {
        return cycles_of(builder.dialect(), Window{kind, {shape.h, shape.w}, input, output});
    };
    if (cycles(TaskKind::Depthwise) + fetching >= cycles(TaskKind::AveragePool)) {
        return false;
    }
    sum(input, shape.w, output, stage);
    return true;
}

View emit_complement(Builder& builder, const View& input) {
    const Bounds bounds = bounds_of(input.type);
    const View result = builder.temporary(input.type, input.shape);
    Arithmetic arithmetic;
    arithmetic.swapped = true;
    emit_scalar(builder, TaskKind::Subtract, input, bounds.min + bounds.max, result, arithmetic);
    return result;
}

Reduction over_depth(const View& input) {
    return {input, {input.shape.n, input.shape.h, input.shape.w, 1}};
}

Reduction reduction_of(Builder& builder, const Node& node) {
    const std::vector<int>& shape = node.input().shape;
    std::vector<bool> reduced(shape.size());
    for (const int64_t axis : shape.empty() ? std::vector<int64_t>() : node.input(1).integers()) {
        const size_t index = axis_within(axis, shape.size());
        reduced[index] = shape[index] > 1;
    }
    Shape4 natural = shape4_of(shape);
    if (reduced == std::vector{false, true, true, false} && natural.n == 1 &&
        natural.h <= max_pool_height && natural.h * natural.w <= max_pool_taps && natural.c > 1) {
        return {builder.read(node.input_id(), natural), {1, 1, 1, natural.c}};
    }
    // The kept axes before the last reduced one go first, which leaves the result in order.
    const size_t end = std::find(reduced.rbegin(), reduced.rend(), true).base() - reduced.begin();
    Strided value = builder.value(node.input_id(), shape);
    std::vector<Axis> order;
    const auto take = [&](size_t from, size_t to, bool wanted) {
        int size = 1;
        for (size_t axis = from; axis < to; ++axis) {
            if (reduced[axis] == wanted) {
                order.push_back(value.axes[axis]);
                size *= shape[axis];
            }
        }
        return size;
    };
    const int outer = take(0, end, false), count = take(0, end, true);
    const int inner = take(end, shape.size(), false);
    value.axes = order;
    if (inner > 1 || count == 1) {
        return {view_or_copy(builder, value, {1, outer, count, inner}), {1, outer, 1, inner}};
    }
    natural = {1, natural.n * natural.h, natural.w, natural.c};
    return over_depth(
        view_or_copy(builder, value, count == natural.c ? natural : Shape4{1, 1, outer, count}));
}

View emit_maximum(Builder& builder, const Reduction& reduction) {
    return reduction.over_depth()
               ? depth_maximum(builder, reduction.input)
               : pool_maximum(builder, reduction.input, reduction.window(), reduction.result);
}

View emit_minimum(Builder& builder, const Reduction& reduction) {
    const Reduction turned{emit_complement(builder, reduction.input), reduction.result};
    return emit_complement(builder, emit_maximum(builder, turned));
}

View emit_depth_sum(Builder& builder, const View& input) {
    const View sums = builder.temporary(DataType::Int32, over_depth(input).result);
    emit_window(builder, TaskKind::ReduceSum, {}, input, sums, {});
    return sums;
}

} // namespace carina::ethos_u
