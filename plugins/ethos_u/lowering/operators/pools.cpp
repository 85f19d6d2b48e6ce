// TFLite's pools work on stored values, so no zero point or scale takes part.
#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/recipes/layers.hpp"
#include "ethos_u/lowering/recipes/reduction.hpp"
#include "ethos_u/lowering/recipes/rescales.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

#include <algorithm>

#include <bit>

namespace carina::ethos_u {
namespace {

constexpr int max_depthwise_taps = 64;

Arithmetic pool_arithmetic(const Node& node) {
    if (node.on_bare_integers()) {
        Arithmetic arithmetic = output_stage(node.op.integer);
        arithmetic.input_zero_point = node.op.integer.operands[0].zero_in;
        return arithmetic;
    }

    const Bounds bounds = activation_bounds(node.attributes().activation, node.output());
    Arithmetic arithmetic;
    arithmetic.clamp_min = bounds.min;
    arithmetic.clamp_max = bounds.max;
    return arithmetic;
}

Kernel pool_kernel(const Node& node) {
    return kernel_of(node, node.attributes().filter_height, node.attributes().filter_width);
}

void lower_max_pool(Builder& builder, const Node& node) {
    Kernel kernel = pool_kernel(node);
    const View input = read_unpadded(builder, node, bounds_of(node.input().type).min, kernel);
    emit_window(builder, TaskKind::MaxPool, kernel, input, builder.write(node.output_id()),
                pool_arithmetic(node));
}

/// A border that a PAD has added counts towards the average, unlike a pool's own padding. A
/// depthwise convolution of ones sees its padding as the zero point, and the bias puts that back.
void emit_counting_border(Builder& builder, const Node& node, const Kernel& kernel,
                          const View& input) {
    const int taps = kernel.height * kernel.width;
    const auto depth = static_cast<size_t>(input.shape.c);
    Arithmetic arithmetic = pool_arithmetic(node);
    arithmetic.input_zero_point = zero_point_of(node.input());
    arithmetic.weights = std::make_shared<const Weights>(Weights{
        input.shape.c, kernel.height, kernel.width, 1, std::vector<int16_t>(depth * taps, 1)});
    arithmetic.channels.assign(depth,
                               {int64_t{taps} * arithmetic.input_zero_point, dividing_scale(taps)});
    emit_window(builder, TaskKind::Depthwise, kernel, input, builder.write(node.output_id()),
                std::move(arithmetic));
}

void lower_average_pool(Builder& builder, const Node& node) {
    Kernel kernel = pool_kernel(node);
    const bool may_fold = !node.attributes().same_padding && is_8_bit(node.input().type) &&
                          int64_t{kernel.height} * kernel.width <= max_depthwise_taps;
    const View input = may_fold ? read_unpadded(builder, node, zero_point_of(node.input()), kernel)
                                : builder.read(node.input_id());
    if (input.shape != shape4_of(node.input().shape)) {
        emit_counting_border(builder, node, kernel, input);
        return;
    }
    Arithmetic arithmetic = pool_arithmetic(node);
    const View output = builder.write(node.output_id());
    if (kernel.height == input.shape.h && kernel.width == input.shape.w &&
        kernel.pad_top + kernel.pad_left == 0) {
        Arithmetic mean = arithmetic;
        mean.output_scale = dividing_scale(int64_t{kernel.height} * kernel.width);
        mean.rounding = dividing_rounding(int64_t{kernel.height} * kernel.width);
        if (emit_global_sum(builder, input, output, mean)) {
            return;
        }
    }
    arithmetic.divides_by_count = true;
    emit_window(builder, TaskKind::AveragePool, kernel, input, output, std::move(arithmetic));
}

/// TOSA multiplies by a reciprocal. Below 2^29 that sends ties away from zero and is otherwise
/// exact, as the hardware's division is; a window without padding takes the multiplier itself.
void lower_integer_average(Builder& builder, const Node& node) {
    const Kernel kernel = pool_kernel(node);
    Arithmetic arithmetic = pool_arithmetic(node);
    arithmetic.divides_by_count = node.op.integer.padding != std::array<int, 4>{};
    if (const int64_t count = int64_t{kernel.height} * kernel.width;
        !arithmetic.divides_by_count && count > 1) {
        const int bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(count - 1)));
        arithmetic.output_scale = {
            static_cast<uint32_t>((((int64_t{1} << 30) + 1) << bits) / count), 30 + bits};
        arithmetic.rounding = Rounding::Natural;
    }
    const View input = builder.read(node.input_id());
    emit_window(builder, TaskKind::AveragePool, kernel, input, builder.write(node.output_id()),
                std::move(arithmetic));
}

Breach check_padded_window(const Node& node) {
    const int64_t count = int64_t{node.attributes().filter_height} * node.attributes().filter_width;
    const bool is_padded = node.op.integer.padding != std::array<int, 4>{};
    return node.input().type != DataType::Int16 || !is_padded || count <= 8192
               ? ""
               : "it covers " + std::to_string(count);
}

Breach check_divisor(const Node& node) {
    const Attributes& options = node.attributes();
    const std::vector<int>& shape = node.input().shape;
    const int count =
        std::min(options.filter_height, shape[1]) * std::min(options.filter_width, shape[2]);
    const bool is_even = count % 2 == 0 && !options.same_padding;
    return node.input().type != DataType::Int16 || count <= max_odd_divisor || is_even
               ? ""
               : "it covers " + std::to_string(count);
}

} // namespace

void add_pools(Rules& all) {
    const std::vector<Constraint> constraints{same_type({0}, quantised_types()), quantised({0}),
                                              clamping_activation()};
    const std::string sizes =
        " pool with any batch, stride and padding. Its window may cover 65536 positions";
    all.push_back({.operators = "AVERAGE_POOL_2D",
                   .kinds = {OperatorKind::AveragePool},
                   .method = "An average" + sizes + ". After a PAD it is a depthwise convolution.",
                   .constraints = constraints,
                   .lower = lower_average_pool});
    all.back().constraints.push_back(
        {"For int16, the window covers at most 32768 positions, or an even number without padding",
         "Pool in two steps, or use MEAN", check_divisor});
    all.push_back(
        {.operators = "MAX_POOL_2D",
         .kinds = {OperatorKind::MaxPool},
         .method = "A maximum" + sizes + ". A PAD with the lowest value becomes its padding.",
         .constraints = constraints,
         .lower = lower_max_pool});

    const std::vector<Constraint> plain{same_type({0}, {DataType::Int8, DataType::Int16})};
    all.push_back({.operators = "TOSA: AVG_POOL2D",
                   .kinds = {OperatorKind::IntegerAveragePool},
                   .method = "An average" + sizes + ".",
                   .constraints = plain,
                   .lower = lower_integer_average});
    all.back().constraints.push_back(
        {"For int16, a window with padding covers at most 8192 positions", "Pool in two steps",
         check_padded_window});
    all.push_back({.operators = "TOSA: MAX_POOL2D",
                   .kinds = {OperatorKind::IntegerMaxPool},
                   .method = "As MAX_POOL_2D.",
                   .constraints = plain,
                   .lower = lower_max_pool});
}

} // namespace carina::ethos_u
