// The shapes of operators that have weights or windows.
#include "operands.hpp"

namespace carina {
namespace {

using Kind = OperatorKind;

constexpr int64_t max_window_step = 65536;

int64_t windows(int64_t size, int64_t taps, int stride, int dilation, bool same_padding) {
    checked("a stride", stride, 1, max_window_step);
    checked("a dilation", dilation, 1, max_window_step);
    const int64_t span = checked("the span of the kernel",
                                 (checked("a side of the kernel", taps, 1) - 1) * dilation + 1, 1,
                                 same_padding ? max_window_step * 16 : size);
    return divide_up(same_padding ? size : size - span + 1, stride);
}

Sizes slide(const Attributes& a, const Sizes& input, int64_t height, int64_t width, int64_t depth) {
    return {input[0], windows(input[1], height, a.stride_y, a.dilation_y, a.same_padding),
            windows(input[2], width, a.stride_x, a.dilation_x, a.same_padding), depth};
}

void expect_multiple(const char* what, int64_t value, int64_t unit) {
    if (unit <= 0 || value % unit != 0) {
        throw Error(std::string(what) + " is " + std::to_string(value) +
                    "; expected a multiple of " + std::to_string(unit));
    }
}

/// The bias and the weights' scales must match the output channels.
void expect_channels(const Operands& in, size_t bias, int64_t channels) {
    if (in.has(bias)) {
        in.expect_elements(bias, channels);
    }
    if (const size_t scales = in.input(1).quantisation.scales.size(); scales > 1) {
        checked("the number of the weights' scales", static_cast<int64_t>(scales), channels,
                channels);
    }
}

Sizes convolution(const Operands& in) {
    const Sizes input = in.shape(0, 4, 4), weights = in.shape(1, 4, 4);
    const bool depthwise = in.op().kind == Kind::DepthwiseConvolution;
    const int64_t channels = depthwise ? weights[3] : weights[0];
    if (depthwise) {
        checked("the first dimension of the weights", weights[0], 1, 1);
        expect_multiple("the depth of the weights", channels, input[3]);
    } else {
        expect_multiple("the depth of the input", input[3], weights[3]);
        expect_multiple("the number of filters", channels, input[3] / weights[3]);
    }
    expect_channels(in, 2, channels);
    return slide(in.attributes(), input, weights[1], weights[2], channels);
}

std::optional<Sizes> transposed_convolution(const Operands& in) {
    const Sizes input = in.shape(2, 4, 4), weights = in.shape(1, 4, 4);
    checked("the depth of the weights", weights[3], input[3], input[3]);
    checked("a stride", in.attributes().stride_y, 1, max_window_step);
    checked("a stride", in.attributes().stride_x, 1, max_window_step);
    expect_channels(in, 3, weights[0]);
    const auto asked = in.values(0, 4);
    if (!asked) {
        return std::nullopt;
    }
    return Sizes{input[0], (*asked)[1], (*asked)[2], weights[0]};
}

Sizes fully_connected(const Operands& in) {
    const Sizes weights = in.shape(1, 2, 2);
    expect_multiple("the size of the input", in.input(0).elements(), weights[1]);
    expect_channels(in, 2, weights[0]);
    if (!in.attributes().keep_axes) {
        return {in.input(0).elements() / weights[1], weights[0]};
    }
    Sizes result = in.shape(0, 1, 8);
    checked("the depth of the input", result.back(), weights[1], weights[1]);
    result.back() = weights[0];
    return result;
}

Sizes matrix_product(const Operands& in) {
    const auto matrices = [&](size_t i, bool transposed) {
        Sizes sizes = in.shape(i, 2, 8);
        if (transposed) {
            std::swap(sizes.back(), sizes[sizes.size() - 2]);
        }
        return sizes;
    };
    const Sizes left = matrices(0, in.attributes().transpose_left);
    const Sizes right = matrices(1, in.attributes().transpose_right);
    checked("the number of rows on the right", right[right.size() - 2], left.back(), left.back());
    Sizes result = broadcast({left.begin(), left.end() - 2}, {right.begin(), right.end() - 2});
    result.insert(result.end(), {left[left.size() - 2], right.back()});
    return result;
}

Sizes lstm(const Operands& in) {
    Sizes sequence = in.shape(0, 2, 3);
    const int64_t batch = sequence[in.attributes().time_major ? 1 : 0];
    const int64_t cells = in.shape(4, 2, 2)[0];
    const bool diagonal = in.attributes().diagonal_recurrence;
    const int64_t outputs = diagonal ? cells : in.shape(8, 2, 2)[1];
    for (size_t gate = in.has(1) ? 0 : 1; gate < 4; ++gate) { // The input gate may be left out.
        in.expect_shape(1 + gate, {cells, sequence.back()});
        in.expect_elements(5 + gate, diagonal ? cells : cells * outputs);
        in.expect_elements(12 + gate, cells);
    }
    in.expect_elements(18, batch * outputs);
    in.expect_elements(19, batch * cells);
    sequence.back() = outputs;
    return sequence;
}

Sizes svdf(const Operands& in) {
    const Sizes input = in.shape(0, 2, 2), time = in.shape(2, 2, 2);
    in.expect_shape(1, {time[0], input[1]});
    expect_multiple("the number of filters", time[0], in.attributes().rank);
    const int64_t units = time[0] / in.attributes().rank;
    if (in.has(3)) {
        in.expect_elements(3, units);
    }
    in.expect_elements(4, input[0] * time[0] * time[1]);
    return {input[0], units};
}

std::optional<Sizes> resize(const Operands& in) {
    const Sizes input = in.shape(0, 4, 4);
    const auto size = in.values(1, 2);
    if (!size) {
        return std::nullopt;
    }
    return Sizes{input[0], (*size)[0], (*size)[1], input[3]};
}

} // namespace

std::optional<Sizes> layer_shape(const Operands& operands) {
    const Attributes& a = operands.attributes();
    switch (operands.op().kind) {
    case Kind::Convolution:
    case Kind::DepthwiseConvolution: return convolution(operands);
    case Kind::TransposedConvolution: return transposed_convolution(operands);
    case Kind::FullyConnected: return fully_connected(operands);
    case Kind::BatchMatMul: return matrix_product(operands);
    case Kind::Lstm: return lstm(operands);
    case Kind::Svdf: return svdf(operands);
    case Kind::ResizeNearest:
    case Kind::ResizeBilinear: return resize(operands);
    case Kind::AveragePool:
    case Kind::MaxPool: {
        const Sizes input = operands.shape(0, 4, 4);
        return slide(a, input, a.filter_height, a.filter_width, input[3]);
    }
    default: return std::nullopt;
    }
}

} // namespace carina
