// Tasks without a window. The hardware broadcasts only its second input, and reads only one from
// the constants, so operands are swapped or expanded here.
#include "ethos_u/lowering/building/tasks.hpp"
#include "ethos_u/lowering/sketch/tables.hpp"

namespace carina::ethos_u {
namespace {

/// A temporary that holds `view`, repeated along its axes of size 1 to fill `shape`.
View expanded(Builder& builder, const View& view, Shape4 shape) {
    const View whole = builder.temporary(view.type, shape);
    const Strided to = strided_of(whole);
    Strided from = strided_of(view);
    for (size_t i = 0; i < from.axes.size(); ++i) {
        if (from.axes[i].size == 1) {
            from.axes[i] = {to.axes[i].size, 0};
        }
    }
    emit_copy(builder, from, to);
    return whole;
}

int scalar_in(const Bytes& data, const View& view) {
    const Tensor element{.type = view.type,
                         .data = data.slice(static_cast<size_t>(view.offset),
                                            static_cast<size_t>(size_of(view.type)))};
    return static_cast<int>(element.integers()[0]);
}

} // namespace

void emit_binary(Builder& builder, TaskKind kind, const View& a, const View& b, const View& output,
                 Arithmetic arithmetic) {
    const auto is_constant = [&](const View& view) {
        return !builder.data_of(view.buffer).empty();
    };
    // How well an operand does as the first input.
    const auto fitness = [&](const View& view) {
        return std::tuple(view.shape == output.shape, !is_constant(view), view.shape.c);
    };
    View first = a;
    View second = b;
    if (fitness(b) > fitness(a)) {
        std::swap(first, second);
        std::swap(arithmetic.input_zero_point, arithmetic.second_zero_point);
        arithmetic.swapped = !arithmetic.swapped;
    }
    const bool is_scalar = is_constant(second) && second.shape.elements() == 1 &&
                           size_of(second.type) <= builder.dialect().scalar_bytes;
    if (first.shape != output.shape || (is_constant(first) && is_constant(second) && !is_scalar)) {
        first = expanded(builder, first, output.shape);
    }
    if (is_scalar) {
        arithmetic.scalar = scalar_in(builder.data_of(second.buffer), second);
        builder.emit(kind, {}, {first}, output, std::move(arithmetic));
    } else {
        builder.emit(kind, {}, {first, second}, output, std::move(arithmetic));
    }
}

void emit_scalar(Builder& builder, TaskKind kind, const View& a, int64_t value, const View& output,
                 Arithmetic arithmetic) {
    emit_binary(builder, kind, a, builder.constant(a.type, {}, std::vector{value}), output,
                std::move(arithmetic));
}

void emit_unary(Builder& builder, TaskKind kind, const View& input, const View& output,
                Arithmetic arithmetic) {
    builder.emit(kind, {}, {input}, output, std::move(arithmetic));
}

void emit_function(Builder& builder, const View& input, const View& output, Bytes results) {
    set_function(builder.emit(TaskKind::MaxPool, {}, {input}, output, {}), std::move(results));
}

void emit_channel_factors(Builder& builder, const View& input, const View& output,
                          std::vector<int16_t> factors, Arithmetic arithmetic) {
    arithmetic.channels.assign(factors.size(), {0, arithmetic.output_scale});
    arithmetic.output_scale = {};
    arithmetic.weights = std::make_shared<const Weights>(
        Weights{.outputs = output.shape.c, .values = std::move(factors)});
    builder.emit(TaskKind::Depthwise, {}, {input}, output, std::move(arithmetic));
}

} // namespace carina::ethos_u
