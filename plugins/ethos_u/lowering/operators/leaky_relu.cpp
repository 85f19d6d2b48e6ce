// LEAKY_RELU and PRELU scale each side of zero in its own way. Both scales are applied to all
// values, and the right result is then picked: by a maximum where that is right for every value
// that can occur, and else by clamping each to its own side and adding them.
#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/recipes/broadcasting.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"
#include "ethos_u/lowering/sketch/window.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace carina::ethos_u {
namespace {

/// Below this many elements for each channel, a depthwise task does not repay its scale records.
constexpr int64_t min_pixels_for_depthwise = 64;

/// x >= 0 gives x * `positive`; x < 0 gives x * factor * `negative`.
struct Slopes {
    Scale positive, negative;
    std::vector<int64_t> factors; ///< Empty if only the run will know them.
    int factor_zero_point = 0;
};

bool is_prelu(const Node& node) {
    return node.op.kind == OperatorKind::Prelu;
}

Slopes slopes_of(const Node& node) {
    const double input = scale_of(node.input());
    const float output = scale_of(node.output());
    const float alpha = is_prelu(node) ? scale_of(node.input(1)) : node.attributes().alpha;
    const int64_t magnitude = magnitude_of(node.input());
    Slopes slopes{
        checked_scale(quantise_scale(input / output), magnitude),
        checked_scale(quantise_scale(std::abs(input * alpha / output)),
                      is_prelu(node) ? magnitude * magnitude_of(node.input(1)) : magnitude)};
    if (!is_prelu(node)) {
        slopes.factors = {alpha < 0 ? -1 : 1};
        return slopes;
    }
    slopes.factor_zero_point = zero_point_of(node.input(1));
    slopes.factors = node.input(1).integers();
    for (int64_t& factor : slopes.factors) {
        factor -= slopes.factor_zero_point;
    }
    return slopes;
}

Evaluator evaluator_of(const Node& node) {
    return [=, slopes = slopes_of(node)](double stored, double alpha) {
        const int64_t x = static_cast<int64_t>(stored) - zero_point_of(node.input());
        const int64_t factor = is_prelu(node)
                                   ? static_cast<int64_t>(alpha) - slopes.factor_zero_point
                                   : slopes.factors[0];
        return requantise(x >= 0 ? x : x * factor, x >= 0 ? slopes.positive : slopes.negative,
                          node.output(), bounds_of(node.output().type));
    };
}

/// Both results are monotonic in the factor, so the largest one decides.
bool maximum_is_right(const Node& node, const Slopes& slopes) {
    if (slopes.factors.empty()) {
        return false;
    }
    const int64_t factor = std::ranges::max(slopes.factors);
    const Bounds range = bounds_of(node.input().type);
    const Bounds inputs = centred_bounds(node.input());
    for (int x = inputs.min; x <= inputs.max; ++x) {
        const int upper = requantise(x, slopes.positive, node.output(), range);
        const int lower = requantise(x * factor, slopes.negative, node.output(), range);
        if (x >= 0 ? lower > upper : upper > lower) {
            return false;
        }
    }
    return true;
}

bool suits_depthwise(const Node& node, const Slopes& slopes, const View& input) {
    return is_prelu(node) && !slopes.factors.empty() && is_8_bit(input.type) &&
           broadcast_shapes(node).b == Shape4{1, 1, 1, input.shape.c} &&
           input.shape.elements() >= min_pixels_for_depthwise * input.shape.c;
}

/// Whether rounding treats a product with a negative factor as it does its opposite.
bool is_symmetric(const Slopes& slopes) {
    return std::ranges::all_of(slopes.factors, [&](int64_t factor) {
        for (int64_t x = 1; factor < 0 && x <= UINT8_MAX; ++x) {
            if (apply_scale(-x * factor, slopes.negative) !=
                -apply_scale(x * factor, slopes.negative)) {
                return false;
            }
        }
        return true;
    });
}

/// The two sides go to alternate rows: the negative one by magnitude, counted down from the type's
/// maximum so that positive inputs saturate to nothing. A kernel of two rows then adds it, with
/// the sign of each channel's factor.
void emit_interleaved(Builder& builder, const Node& node, const Slopes& slopes, const View& input,
                      const View& output) {
    Shape4 shape = input.shape;
    shape.h *= 2;
    const View sides = builder.temporary(input.type, shape);
    const int top = bounds_of(input.type).max;
    Arithmetic upper = arithmetic_between(node.input(), node.output());
    Arithmetic lower = upper;
    upper.output_scale = slopes.positive;
    upper.clamp_min = upper.output_zero_point;
    lower.output_scale = slopes.negative;
    lower.output_zero_point = top;

    std::vector<int16_t> magnitudes;
    Weights signs{.outputs = shape.c, .height = 2};
    Arithmetic join;
    for (const int64_t factor : slopes.factors) {
        const int16_t sign = factor < 0 ? -1 : 1;
        magnitudes.push_back(static_cast<int16_t>(std::abs(factor)));
        signs.values.insert(signs.values.end(), {1, sign});
        join.channels.push_back({.bias = -sign * top});
    }
    join.weights = std::make_shared<const Weights>(std::move(signs));
    emit_unary(builder, TaskKind::AveragePool, input, part_of(sides, side_y, 0, input.shape.h, 2),
               upper);
    emit_channel_factors(builder, input, part_of(sides, side_y, 1, input.shape.h, 2),
                         std::move(magnitudes), lower);
    builder.emit(TaskKind::Depthwise, {.height = 2, .stride_y = 2}, {sides}, output,
                 std::move(join));
}

void emit_negative_side(Builder& builder, const Node& node, const Slopes& slopes, const View& input,
                        const View& output, Arithmetic arithmetic) {
    arithmetic.output_scale = slopes.negative;
    if (!is_prelu(node)) {
        emit_scalar(builder, TaskKind::Multiply, input, slopes.factors[0], output, arithmetic);
        return;
    }
    const Shape4 shape = broadcast_shapes(node).b;
    if (suits_depthwise(node, slopes, input)) {
        emit_channel_factors(builder, input, output, {slopes.factors.begin(), slopes.factors.end()},
                             arithmetic);
        return;
    }
    View alpha = builder.read(node.input_id(1), shape);
    if (alpha.type != input.type) {
        const View wide = builder.temporary(input.type, shape);
        emit_unary(builder, TaskKind::AveragePool, std::exchange(alpha, wide), wide, {});
    }
    arithmetic.second_zero_point = slopes.factor_zero_point;
    emit_binary(builder, TaskKind::Multiply, input, alpha, output, arithmetic);
}

void lower_slopes(Builder& builder, const Node& node) {
    const Slopes slopes = slopes_of(node);
    const Shape4 shape =
        is_prelu(node) ? broadcast_shapes(node).output : shape4_of(node.output().shape);
    const View input = builder.read(node.input_id(), shape);
    const View output = builder.write(node.output_id(), shape);
    const auto temporary = [&] { return builder.temporary(output.type, shape); };
    Arithmetic upper = arithmetic_between(node.input(), node.output());
    Arithmetic lower = upper;
    const bool keeps_scale = same_quantisation(node.input(), node.output());
    if (!is_prelu(node) && keeps_scale && slopes.factors[0] > 0) {
        lower.output_scale = slopes.negative;
        emit_unary(builder, TaskKind::LeakyRelu, input, output, lower);
        return;
    }

    const bool by_maximum = maximum_is_right(node, slopes);
    if (!by_maximum && suits_depthwise(node, slopes, input) && is_symmetric(slopes)) {
        emit_interleaved(builder, node, slopes, input, output);
        return;
    }
    View negatives = input;
    if (!by_maximum && !slopes.factors.empty() && std::ranges::min(slopes.factors) >= 0) {
        lower.clamp_max = lower.output_zero_point;
    } else if (!by_maximum) {
        Arithmetic clamp;
        clamp.clamp_max = lower.input_zero_point;
        negatives = temporary();
        builder.emit(TaskKind::MaxPool, {}, {input}, negatives, clamp);
    }
    const View below = temporary();
    emit_negative_side(builder, node, slopes, negatives, below, lower);
    View above = input;
    if (!by_maximum || !keeps_scale) {
        upper.output_scale = slopes.positive;
        upper.clamp_min = by_maximum ? upper.clamp_min : upper.output_zero_point;
        above = temporary();
        emit_unary(builder, TaskKind::AveragePool, input, above, upper);
    }
    Arithmetic join;
    if (!by_maximum) {
        join.input_zero_point = join.second_zero_point = join.output_zero_point =
            upper.output_zero_point;
    }
    emit_binary(builder, by_maximum ? TaskKind::Maximum : TaskKind::Add, above, below, output,
                join);
}

Breach check_alpha_type(const Node& node) {
    const DataType type = node.input(1).type;
    const bool fits = type == node.input().type ||
                      (type == DataType::Int8 && node.input().type == DataType::Int16);
    return fits ? "" : "it is " + std::string(name_of(type));
}

Breach check_alpha(const Node& node) {
    return node.input().elements() == node.output().elements()
               ? ""
               : "alpha is " + shape_text(node.input(1).shape);
}

} // namespace

void add_leaky_relu(Rules& all) {
    all.push_back({.operators = "LEAKY_RELU",
                   .kinds = {OperatorKind::LeakyRelu},
                   .method = "With 8 bits, a table. With 16, one to four elementwise jobs.",
                   .applies = is_integer,
                   .constraints = {same_type({0}, quantised_types()), quantised({0})},
                   .lower = lower_slopes,
                   .evaluator = evaluator_of});
    all.push_back({.operators = "PRELU",
                   .kinds = {OperatorKind::Prelu},
                   .method = "With 8 bits and one alpha, a table. Otherwise two to four jobs, the "
                             "fewest that are exact for the values of alpha.",
                   .applies = is_integer,
                   .constraints = {same_type({0}, quantised_types()),
                                   {"Alpha has the input's type, or is int8 for an int16 input",
                                    "Convert the model again", check_alpha_type},
                                   quantised({0, 1}),
                                   broadcast_fits(),
                                   {"Alpha is broadcast to the input, not the input to alpha",
                                    "Tile the input first", check_alpha}},
                   .lower = lower_slopes,
                   .evaluator = evaluator_of});
}

} // namespace carina::ethos_u
