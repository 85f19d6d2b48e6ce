// Copies and fills. Every task needs an input of its output's shape, even one that only repeats or
// fills; that input is a short constant whose rows and pixels overlap.
#include "ethos_u/lowering/building/tasks.hpp"
#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/sketch/nest.hpp"
#include "ethos_u/lowering/sketch/proven.hpp"
#include "ethos_u/lowering/sketch/tables.hpp"

#include <algorithm>

namespace carina::ethos_u {
namespace {

/// Up to this many repetitions are copies of their own; more are one broadcast.
constexpr int max_plain_repeats = 2;
constexpr int max_uniform_depth = 512;

/// The same bytes in a type that a pool can move.
Strided poolable(Strided value) {
    if (size_of(value.type) == 2) {
        value.type = DataType::Int16;
    } else if (!is_8_bit(value.type)) {
        const int element = size_of(value.type);
        if (!value.axes.empty() && value.axes.back().stride == element) {
            value.axes.back() = {value.axes.back().size * element, 1};
        } else {
            value.axes.push_back({element, 1});
        }
        value.type = DataType::Int8;
    }
    return value;
}

View uniform_view(Builder& builder, DataType type, Shape4 shape, int64_t value) {
    const int count = shape.n + shape.h + shape.w + shape.c - 3;
    View view = builder.constant(type, {1, 1, 1, count},
                                 std::vector<int64_t>(static_cast<size_t>(count), value));
    view.shape = shape;
    view.stride_n = view.stride_y = view.stride_x = size_of(type);
    return view;
}

/// Like `for_each_part` with `depth` as the channels, but never more of them than the short
/// constant should hold.
void for_each_shallow_part(Nest nest, Loop depth,
                           const std::function<void(const View&, const View&)>& visit) {
    if (depth.size > max_uniform_depth) {
        const int length = max_uniform_depth / 4;
        const int count = depth.size / length;
        Nest body = nest;
        body.loops.push_back({count, depth.from * length, depth.to * length});
        for_each_shallow_part(std::move(body), {length, depth.from, depth.to}, visit);
        nest.from.offset += depth.from * length * count;
        nest.to.offset += depth.to * length * count;
        depth.size %= length;
    }
    if (depth.size > 0) {
        nest.to.shape.c = depth.size;
        nest.from.shape.c = depth.from == 0 ? 1 : depth.size;
        for_each_part(std::move(nest), 3, visit);
    }
}

void emit_plain(Builder& builder, Nest nest) {
    const int element = size_of(nest.to.type);
    const auto is_adjacent = [&](const Loop& loop) {
        return loop.from == element && loop.to == element;
    };
    nest.from.shape.c = nest.to.shape.c = take_loop(nest, is_adjacent).size;
    for_each_part(std::move(nest), 3, [&](const View& from, const View& to) {
        set_copy(builder.emit(TaskKind::MaxPool, {}, {from}, to, {}));
    });
}

/// A copy whose source has strides of 0, as an operation that leaves its second input unchanged.
void emit_broadcast(Builder& builder, Nest nest) {
    const int element = size_of(nest.to.type);
    const Loop depth = take_loop(nest, [&](const Loop& loop) {
        return loop.to == element && (loop.from == element || loop.from == 0);
    });
    for_each_shallow_part(std::move(nest), depth, [&](View from, const View& to) {
        for (const auto& [size, stride] : {std::pair{&from.shape.n, &from.stride_n},
                                           {&from.shape.h, &from.stride_y},
                                           {&from.shape.w, &from.stride_x}}) {
            if (*stride == 0) {
                *size = 1;
                *stride = int64_t{from.shape.c} * element;
            }
        }
        if (!builder.data_of(from.buffer).empty()) {
            const View staged = builder.temporary(from.type, from.shape);
            emit_copy(builder, from, staged);
            from = staged;
        }
        const bool wide = to.type == DataType::Int32;
        const View neutral =
            uniform_view(builder, to.type, to.shape, wide ? 0 : bounds_of(to.type).min);
        builder.emit(wide ? TaskKind::Add : TaskKind::Maximum, {}, {neutral, from}, to, {});
    });
}

void emit_aligned(Builder& builder, Nest nest) {
    int64_t repeats = 1;
    for (const Loop& loop : nest.loops) {
        repeats *= loop.from == 0 ? loop.size : 1;
    }
    if (repeats > max_plain_repeats || nest.to.type == DataType::Int32) {
        emit_broadcast(builder, std::move(nest));
        return;
    }
    const Loop repeat = take_loop(nest, [](const Loop& loop) { return loop.from == 0; });
    for (int i = 0; i < repeat.size; ++i) {
        emit_plain(builder, nest);
        nest.to.offset += repeat.to;
    }
}

} // namespace

void emit_copy(Builder& builder, const Strided& from, const Strided& to) {
    const bool repeats = std::ranges::any_of(
        from.axes, [](const Axis& axis) { return axis.size > 1 && axis.stride == 0; });
    const bool keeps_words = repeats && from.type == DataType::Int32;
    Strided source = keeps_words ? from : poolable(from);
    Strided target = keeps_words ? to : poolable(to);
    target.type = source.type;
    if (align(source, target)) {
        emit_aligned(builder, nest_of(source, target));
        return;
    }
    const View between = builder.temporary(from.type, shape4_of(to.shape()));
    emit_copy(builder, from, dense_strided(between.buffer, from.type, from.shape()));
    emit_copy(builder, strided_of(between), to);
}

void emit_copy(Builder& builder, const View& from, const View& to) {
    emit_copy(builder, strided_of(from), strided_of(to));
}

View copy_in_order(Builder& builder, const View& input) {
    const auto [batches, height, width, depth] = input.shape;
    const int pixel_bytes = depth * size_of(input.type);
    if (const Bytes data = builder.data_of(input.buffer); !data.empty()) {
        std::vector<uint8_t> bytes;
        for (int i = 0; i < batches * height * width; ++i) {
            const Shape4 at{i / width / height, i / width % height, i % width, 0};
            const auto pixel = data.span().subspan(sub_view(input, at, {}).offset, pixel_bytes);
            bytes.insert(bytes.end(), pixel.begin(), pixel.end());
        }
        return builder.constant(input.type, input.shape, Bytes(std::move(bytes)));
    }
    const View copy = builder.temporary(input.type, input.shape);
    const bool turns = is_in_order(transposed(input)) || height > width;
    View from = turns ? transposed(input) : input;
    View to = turns ? transposed(copy) : copy;
    if (size_of(input.type) > 2) { // A pool moves wider elements as bytes.
        from.type = to.type = DataType::Int8;
        from.shape.c = to.shape.c = pixel_bytes;
    }
    if (is_in_order(from)) {
        set_copy(builder.emit(TaskKind::MaxPool, {}, {from}, to, {}));
        return copy;
    }
    // Each row becomes a job of its own. Pixels that overlap are taken in several rounds.
    const int rounds = static_cast<int>(divide_up<int64_t>(pixel_bytes, from.stride_x));
    for (int batch = 0; batch < batches; ++batch) {
        for (int first = 0; first < std::min(rounds, from.shape.w); ++first) {
            const auto rows_of = [&](const View& view) {
                View rows = sub_view(
                    view, {batch, 0, first, 0},
                    {view.shape.h, 1, divide_up(view.shape.w - first, rounds), view.shape.c});
                rows.stride_n = view.stride_y;
                rows.stride_x *= rounds;
                return rows;
            };
            set_copy(builder.emit(TaskKind::MaxPool, {}, {rows_of(from)}, rows_of(to), {}));
        }
    }
    return copy;
}

void emit_fill(Builder& builder, int64_t value, const Strided& to) {
    if (size_of(to.type) > 2 && value != 0 && value != -1) { // Its bytes differ.
        Strided from = strided_of(builder.constant(to.type, {}, std::vector{value}));
        from.axes = {{static_cast<int>(to.elements()), 0}};
        emit_copy(builder, from, to);
        return;
    }
    const Strided target = poolable(to);
    const int element = size_of(target.type);
    Nest nest = nest_of(target, target);
    const Loop depth = take_loop(nest, [&](const Loop& loop) { return loop.to == element; });
    for_each_shallow_part(std::move(nest), depth, [&](const View&, const View& part) {
        builder.emit(TaskKind::MaxPool, {}, {uniform_view(builder, part.type, part.shape, value)},
                     part, {});
    });
}

void emit_fill(Builder& builder, int64_t value, const View& to) {
    emit_fill(builder, value, strided_of(to));
}

} // namespace carina::ethos_u
