// The operators with windows, weights or reductions.
#include "format_tosa/translation.hpp"

namespace carina::tosa {
namespace {

using Kind = OperatorKind;
using file::Code;

/// TOSA's level 8K.
constexpr int longest_kernel = 8192, largest_resize_unit = 2048;

/// The last four of `padding` and the last two of the others are for the height and the width.
struct Geometry {
    IntegerSettings settings;
    Attributes attributes;

    Geometry(const std::vector<int>& padding, const std::vector<int>& stride,
             const std::vector<int>& dilation = {1, 1})
        : attributes{.stride_y = stride.end()[-2],
                     .stride_x = stride.back(),
                     .dilation_y = dilation.end()[-2],
                     .dilation_x = dilation.back()} {
        std::copy(padding.end() - 4, padding.end(), settings.padding.begin());
    }
};

void add_weighted(Translation& t, Kind kind, TensorId input, TensorId weights, TensorId output,
                  Geometry geometry) {
    geometry.settings.operands[0].zero_in = t.zero_point(3, t.type(input));
    geometry.settings.operands[1].zero_in = t.zero_point(4, t.type(weights));
    const int channels = t.shape(output, 4)[3];
    const TensorId bias =
        t.shape(t.input(2), 1)[0] == 1 ? t.repeated(t.input(2), channels) : t.input(2);
    t.add(kind, {input, weights, bias}, output, geometry.settings, geometry.attributes);
}

void convolution(Translation& t) {
    const auto& stored = t.settings<file::Convolution>();
    const Geometry geometry(numbers(stored.padding(), "padding", 4),
                            numbers(stored.stride(), "stride", 2),
                            numbers(stored.dilation(), "dilation", 2));
    if (t.code() == Code::CONV2D) {
        add_weighted(t, Kind::IntegerConvolution, t.input(0), t.input(1), t.output(), geometry);
        return;
    }
    const Shape shape = t.shape(t.input(1), 4);
    const int depth = t.shape(t.input(0), 4)[3];
    within(shape[2], "the depth of the weights", depth, depth);
    add_weighted(t, Kind::IntegerDepthwise, t.input(0),
                 t.reshaped(t.input(1), {1, shape[0], shape[1], shape[2] * shape[3]}), t.output(),
                 geometry);
}

/// The planes under the kernel are joined along the channels, and each plane of the result becomes
/// one of the batch. That leaves a convolution in two dimensions.
void convolution_3d(Translation& t) {
    const auto& stored = t.settings<file::Convolution>();
    const std::vector<int> padding = numbers(stored.padding(), "padding", 6),
                           stride = numbers(stored.stride(), "stride", 3),
                           dilation = numbers(stored.dilation(), "dilation", 3);
    for (const int value : {padding[0], padding[1], stride[0] - 1, dilation[0] - 1}) {
        within(value, "a padding, stride or dilation in depth", 0, longest_kernel);
    }
    const Shape w = t.shape(t.input(1), 5), out = t.shape(t.output(), 5);
    Shape in = t.shape(t.input(0), 5);
    within(w[1], "the kernel's depth", 1, longest_kernel);
    within(w[4], "the depth of the weights", in[4], in[4]);
    const DataType type = t.type(t.input(0));
    TensorId planes = t.input(0);
    if (padding[0] + padding[1] > 0) {
        in[1] = static_cast<int>(
            within(int64_t{in[1]} + padding[0] + padding[1], "the padded depth", 1, INT32_MAX));
        planes = t.add(
            Kind::Pad,
            {planes,
             t.constant(DataType::Int32, {5, 2}, {0, 0, padding[0], padding[1], 0, 0, 0, 0, 0, 0}),
             t.constant(type, {1}, {t.zero_point(3, type)})},
            t.temporary(type, in));
    }
    std::vector<TensorId> taps;
    for (int tap = 0; tap < w[1]; ++tap) {
        const int64_t first = int64_t{tap} * dilation[0],
                      last = first + int64_t{out[1] - 1} * stride[0];
        taps.push_back(
            t.add(Kind::StridedSlice,
                  {planes, t.list({0, first, 0, 0, 0}),
                   t.list({in[0], last + 1, in[2], in[3], in[4]}), t.list({1, stride[0], 1, 1, 1})},
                  t.temporary(type, {in[0], out[1], in[2], in[3], in[4]})));
    }
    const int depth = w[1] * w[4];
    const TensorId joined =
        t.add(Kind::Concatenate, taps, t.temporary(type, {in[0], out[1], in[2], in[3], depth}), {},
              {.axis = 4});
    const TensorId turned = t.add(Kind::Transpose, {t.input(1), t.list({0, 2, 3, 1, 4})},
                                  t.temporary(t.type(t.input(1)), {w[0], w[2], w[3], w[1], w[4]}));
    const TensorId input = t.reshaped(joined, {in[0] * out[1], in[2], in[3], depth});
    const TensorId weights = t.reshaped(turned, {w[0], w[2], w[3], depth});
    const TensorId result =
        t.temporary(t.type(t.output()), {out[0] * out[1], out[2], out[3], out[4]});
    add_weighted(t, Kind::IntegerConvolution, input, weights, result,
                 Geometry(padding, stride, dilation));
    t.add(Kind::Reshape, {result}, t.output());
}

void transposed_convolution(Translation& t) {
    const auto& stored = t.settings<file::Spreading>();
    add_weighted(
        t, Kind::IntegerTransposedConvolution, t.input(0), t.input(1), t.output(),
        Geometry(numbers(stored.padding(), "padding", 4), numbers(stored.stride(), "stride", 2)));
}

void pool(Translation& t) {
    const auto& stored = t.settings<file::Pool>();
    Geometry geometry(numbers(stored.padding(), "padding", 4),
                      numbers(stored.stride(), "stride", 2));
    const std::vector<int> kernel = numbers(stored.kernel(), "kernel", 2);
    geometry.attributes.filter_height = kernel[0];
    geometry.attributes.filter_width = kernel[1];
    const bool averages = t.code() == Code::AVG_POOL2D;
    if (averages) {
        geometry.settings.operands[0].zero_in = t.zero_point(1, t.type(t.input(0)));
        geometry.settings.result.zero_out = t.zero_point(2, t.type(t.output()));
    }
    t.add(averages ? Kind::IntegerAveragePool : Kind::IntegerMaxPool, {t.input(0)}, t.output(),
          geometry.settings, geometry.attributes);
}

void matrix_product(Translation& t) {
    IntegerSettings settings;
    for (const size_t i : {0, 1}) {
        settings.operands[i].zero_in = t.zero_point(2 + i, t.type(t.input(i)));
    }
    t.add(Kind::IntegerMatMul, {t.input(0), t.input(1)}, t.output(), settings);
}

void resize(Translation& t) {
    const Integers scale = t.values(1, "scale", 4), offset = t.values(2, "offset", 2),
                   border = t.values(3, "border", 2);
    IntegerSettings settings{.bilinear =
                                 within(t.settings<file::Resize>().mode(), "the mode", 1, 2) == 2};
    for (const size_t side : {0, 1}) {
        const int64_t unit = within(scale[2 * side], "a scale's numerator", 1, largest_resize_unit);
        const int64_t step = within(scale[2 * side + 1], "a scale's denominator", 1, 16 * unit);
        const int64_t start = within(offset[side], "an offset", -unit, 16 * unit);
        const int64_t size =
            ((t.shape(t.input(0), 4)[1 + side] - 1) * unit - start + border[side]) / step + 1;
        within(t.shape(t.output(), 4)[1 + side], "a side of the output", size, size);
        settings.sampling[side] = {static_cast<int>(unit), static_cast<int>(step),
                                   static_cast<int>(start)};
    }
    t.add(Kind::IntegerResize, {t.input(0)}, t.output(), settings);
}

/// `ReduceMax` and `ReduceMin` have no form for words, so those take the extreme of the front and
/// the back half again and again. The halves of an odd size overlap, which does no harm.
void extreme_of_words(Translation& t, Kind pairwise, size_t axis) {
    TensorId values = t.input(0);
    for (Shape shape = t.shape(values); shape[axis] > 1;) {
        Integers back(shape.size());
        back[axis] = shape[axis] / 2;
        shape[axis] = divide_up(shape[axis], 2);
        const auto half = [&](const Integers& first) {
            return t.add(Kind::Slice, {values, t.list(first), t.list({shape.begin(), shape.end()})},
                         t.temporary(DataType::Int32, shape));
        };
        values = t.add(pairwise, {half(Integers(shape.size())), half(back)},
                       t.temporary(DataType::Int32, shape));
    }
    t.add(Kind::Reshape, {values}, t.output());
}

void reduction(Translation& t, Kind kind) {
    const int64_t axis =
        within(t.settings<file::Axis>().axis(), "the axis", 0, std::ssize(t.shape(t.input(0))) - 1);
    if (t.type(t.input(0)) == DataType::Int32 &&
        (kind == Kind::ReduceMax || kind == Kind::ReduceMin)) {
        extreme_of_words(t, kind == Kind::ReduceMax ? Kind::IntegerMaximum : Kind::IntegerMinimum,
                         axis);
    } else {
        t.add(kind, {t.input(0), t.list({axis})}, t.output(), {},
              {.keep_axes = kind != Kind::ArgMax});
    }
}

} // namespace

bool translate_layer(Translation& t) {
    switch (t.code()) {
    case Code::CONV2D:
    case Code::DEPTHWISE_CONV2D: convolution(t); break;
    case Code::CONV3D: convolution_3d(t); break;
    case Code::TRANSPOSE_CONV2D: transposed_convolution(t); break;
    case Code::AVG_POOL2D:
    case Code::MAX_POOL2D: pool(t); break;
    case Code::MATMUL: matrix_product(t); break;
    case Code::RESIZE: resize(t); break;
    case Code::ARGMAX: reduction(t, Kind::ArgMax); break;
    case Code::REDUCE_SUM: reduction(t, Kind::IntegerSum); break;
    case Code::REDUCE_ANY:
    case Code::REDUCE_MAX: reduction(t, Kind::ReduceMax); break;
    case Code::REDUCE_ALL:
    case Code::REDUCE_MIN: reduction(t, Kind::ReduceMin); break;
    default: return false;
    }
    return true;
}

} // namespace carina::tosa
