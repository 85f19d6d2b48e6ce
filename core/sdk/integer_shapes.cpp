// The shapes of the operators on bare integers.
#include "operands.hpp"

namespace carina {
namespace {

using Kind = OperatorKind;

constexpr int longest_step = 65536;

/// A window's results along the rows (side 0) or the columns (side 1).
int64_t windows(const Operands& in, size_t side, int64_t taps) {
    const Attributes& a = in.attributes();
    const bool spreads = in.op().kind == Kind::IntegerTransposedConvolution;
    const int64_t stride =
        checked("a stride", side == 0 ? a.stride_y : a.stride_x, 1, longest_step);
    const int64_t dilation =
        checked("a dilation", side == 0 ? a.dilation_y : a.dilation_x, 1, longest_step);
    const int64_t span =
        (checked("a side of the kernel", taps, 1, longest_step) - 1) * dilation + 1;
    const bool pools = in.op().kind >= Kind::IntegerAveragePool;
    int64_t padding = 0;
    for (const int amount : std::span(in.op().integer.padding).subspan(2 * side, 2)) {
        padding +=
            checked("a padding", amount, spreads ? 1 - taps : 0, pools ? taps - 1 : longest_step);
    }
    const int64_t size = in.shape(0)[1 + side];
    return spreads ? (size - 1) * stride + taps + padding
                   : (size + padding - checked("the span of the kernel", span, 1, size + padding)) /
                             stride +
                         1;
}

Sizes windowed(const Operands& in) {
    const Sizes input = in.shape(0, 4, 4);
    const Kind kind = in.op().kind;
    if (kind >= Kind::IntegerAveragePool) {
        return {input[0], windows(in, 0, in.attributes().filter_height),
                windows(in, 1, in.attributes().filter_width), input[3]};
    }
    const Sizes weights = in.shape(1, 4, 4);
    const bool depthwise = kind == Kind::IntegerDepthwise;
    const int64_t channels = weights[depthwise ? 3 : 0];
    in.expect_shape(1, {depthwise ? 1 : channels, weights[1], weights[2],
                        depthwise ? round_up(channels, input[3]) : input[3]});
    in.expect_elements(2, channels);
    return {input[0], windows(in, 0, weights[1]), windows(in, 1, weights[2]), channels};
}

Sizes plain_shape(const Operands& in) {
    const Kind kind = in.op().kind;
    if (kind >= Kind::IntegerAdd && kind <= Kind::Select) {
        const Sizes both = broadcast(in.shape(0), in.shape(1));
        return kind == Kind::Select ? broadcast(both, in.shape(2)) : both;
    }
    if (kind == Kind::IntegerMatMul) {
        const Sizes left = in.shape(0, 3, 3), right = in.shape(1, 3, 3);
        in.expect_shape(1, {left[0], left[2], right[2]});
        return {left[0], left[1], right[2]};
    }
    if (kind == Kind::IntegerResize) { // The sampling holds for an output of any size.
        const Sizes input = in.shape(0, 4, 4);
        const Shape& stated = in.output().shape;
        checked("the rank of the output", std::ssize(stated), 4, 4);
        return {input[0], stated[1], stated[2], input[3]};
    }
    if (kind == Kind::Table) {
        in.expect_elements(1, size_of(in.input(1).type) == 1 ? 256 : 513);
    } else if (kind == Kind::Scatter) {
        in.expect_shape(2, {in.shape(0, 3, 3)[0], in.shape(1, 2, 2)[1], in.shape(0)[2]});
    }
    return kind <= Kind::IntegerMaxPool ? windowed(in) : in.shape(0);
}

} // namespace

Sizes integer_shape(const Operands& operands) {
    const Sizes shape = plain_shape(operands);
    const IntegerRescale& rescale = operands.op().integer.result;
    const int64_t count = std::ssize(rescale.multipliers), depth = shape.empty() ? 1 : shape.back();
    checked("the number of multipliers", count, count > 1 ? depth : 0, depth);
    checked("the number of shifts", std::ssize(rescale.shifts), count, count);
    return shape;
}

} // namespace carina
