// SVDF: features of the input enter a memory of the latest ones, which is weighed over time.
#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/recipes/exponentials.hpp"
#include "ethos_u/lowering/recipes/words.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

#include <algorithm>

namespace carina::ethos_u {
namespace {

constexpr size_t feature_weights = 1, time_weights = 2, bias = 3, state = 4;
constexpr int max_terms = 16000; // Their bytes are the depth of one convolution.

/// The reference kernel works this out in single precision.
Scale scale_between(const Tensor& a, const Tensor& b, const Tensor& result) {
    return quantise_scale(scale_of(a) * scale_of(b) / scale_of(result));
}

Strided emit_features(Builder& builder, const Node& node) {
    const Tensor& matrix = node.input(feature_weights);
    const std::vector<int64_t> values = matrix.integers();
    const int filters = matrix.shape[0];
    Arithmetic arithmetic;
    arithmetic.input_zero_point = zero_point_of(node.input());
    arithmetic.weights = std::make_shared<Weights>(
        Weights{filters, 1, 1, matrix.shape[1], {values.begin(), values.end()}});
    const int64_t reach = matrix.shape[1] * magnitude_of(node.input()) * magnitude_of(matrix);
    arithmetic.channels.assign(
        filters, {0, checked_scale(scale_between(node.input(), matrix, node.input(state)), reach)});
    const View features =
        builder.temporary(DataType::Int16, {1, 1, node.input().shape[0], filters});
    const Bounds range = bounds_of(node.input(state).type);
    const bool is_narrow = is_8_bit(node.input(state).type);
    if (is_narrow) {
        arithmetic.clamp_min = range.min;
        arithmetic.clamp_max = range.max;
    }
    emit_window(builder, TaskKind::Convolution, {}, builder.read(node.input_id()), features,
                arithmetic);
    if (!is_narrow) {
        return strided_of(features);
    }
    // TFLite Micro adds the zero point after its clamp, and keeps the low byte.
    const View shifted = builder.temporary(DataType::Int16, features.shape);
    emit_scalar(builder, TaskKind::Add, features, zero_point_of(node.input(state)), shifted, {});
    Strided bytes = strided_of(shifted);
    bytes.type = DataType::Int8;
    return bytes;
}

/// Each filter's oldest value leaves its memory, and the new one enters.
void remember(Builder& builder, const Strided& features, const View& memory) {
    const auto [n, batch, filters, length] = memory.shape;
    if (length > 1) {
        const Shape4 rest{n, batch, filters, length - 1};
        // With the strides of the memory, the copies need fewer commands.
        const View moved =
            sub_view(builder.temporary(memory.type, memory.shape), {0, 0, 0, 0}, rest);
        emit_copy(builder, sub_view(memory, {0, 0, 0, 1}, rest), moved);
        emit_copy(builder, moved, sub_view(memory, {0, 0, 0, 0}, rest));
    }
    emit_copy(builder, features,
              strided_of(sub_view(memory, {0, 0, 0, length - 1}, {n, batch, filters, 1})));
}

bool may_overflow(const Node& node) {
    const std::vector<int64_t> weights = node.input(time_weights).integers();
    std::vector<int64_t> reach = node.has_input(bias)
                                     ? node.input(bias).integers()
                                     : std::vector<int64_t>(node.output().shape[1]);
    std::ranges::for_each(reach, [](int64_t& value) { value = std::abs(value); });
    for (size_t i = 0; i < weights.size(); ++i) {
        reach[i / (weights.size() / reach.size())] +=
            std::abs(weights[i]) << (is_8_bit(node.input(state).type) ? 8 : 15);
    }
    return std::ranges::max(reach) > INT32_MAX;
}

/// Sums the bytes of each pixel's words into four parts: the sum of the words' low halves; then its
/// carry, the third bytes and the fourth bytes, which together make the sum of the high halves.
void sum_bytes(Builder& builder, const View& terms, const View& parts) {
    // For each part, the weights of a word's bytes under two taps. The second tap lies one byte
    // further on, so that a low half's upper byte gets 255 + 1, which no single weight holds.
    constexpr int16_t patterns[4][2][4] = {{{1, 255, 0, 0}, {1, 0, 0, 0}},
                                           {{1, 255, 0, 0}, {1, 0, 0, 0}},
                                           {{0, 0, 1, 0}, {0, 0, 0, 0}},
                                           {{0, 0, 0, 0}, {0, 0, 1, 0}}};
    const int bytes = 4 * terms.shape.c - 1;
    Weights weights{4, 1, 2, bytes};
    for (const auto& part : patterns) {
        for (const auto& tap : part) {
            for (int byte = 0; byte < bytes; ++byte) {
                weights.values.push_back(tap[byte % 4]);
            }
        }
    }
    Arithmetic arithmetic;
    arithmetic.weights = std::make_shared<Weights>(std::move(weights));
    arithmetic.channels = {{}, {INT16_MIN, {1, 16}}, {}, {0, {256, 0}}};
    const View input{
        terms.buffer, DataType::UInt8, {1, parts.shape.h, 2, bytes}, 0, 0, terms.stride_x, 1};
    emit_window(builder, TaskKind::Convolution, {.width = 2}, input, parts, arithmetic);
}

/// Each pixel's sum, wrapped to 32 bits as the reference kernel's is. The hardware cannot wrap.
View wrapping_sums(Builder& builder, const View& terms) {
    const int pixels = terms.shape.h * terms.shape.w;
    const View parts = builder.temporary(DataType::Int32, {1, pixels, 1, 5});
    const auto some = [&](int first, int count) {
        return sub_view(parts, {0, 0, 0, first}, {1, pixels, 1, count});
    };
    sum_bytes(builder, terms, some(0, 4));
    emit_window(builder, TaskKind::ReduceSum, {}, some(1, 3), some(4, 1), {});
    // The result is the lower half of the first word beside that of the last.
    const View sums = builder.temporary(DataType::Int32, {1, pixels, 1, 1});
    emit_copy(builder, Strided{parts.buffer, DataType::Int16, 0, {{pixels, 20}, {2, 16}}},
              dense_strided(sums.buffer, DataType::Int16, {pixels, 2}));
    return sums;
}

/// For each unit, its memory times the time weights, and then its bias.
View emit_terms(Builder& builder, const Node& node, const View& memory) {
    const int batch = memory.shape.h, units = node.output().shape[1];
    const Shape4 shape{1, batch, units, node.attributes().rank * memory.shape.c};
    const View terms = builder.temporary(
        DataType::Int32, {1, batch, units, shape.c + (node.has_input(bias) ? 1 : 0)});
    Arithmetic centring;
    centring.input_zero_point = is_8_bit(memory.type) ? zero_point_of(node.input(state)) : 0;
    emit_binary(builder, TaskKind::Multiply, dense_as(memory, shape),
                builder.read(node.input_id(time_weights), {1, 1, units, shape.c}),
                sub_view(terms, {0, 0, 0, 0}, shape), centring);
    if (node.has_input(bias)) {
        Strided biases = builder.value(node.input_id(bias), {units});
        biases.axes.insert(biases.axes.begin(), {batch, 0});
        emit_copy(builder, biases,
                  strided_of(sub_view(terms, {0, 0, 0, shape.c}, {1, batch, units, 1})));
    }
    return terms;
}

void lower(Builder& builder, const Node& node) {
    const Tensor& times = node.input(time_weights);
    const int batch = node.input().shape[0];
    const View memory =
        builder.write(node.input_id(state), {1, batch, times.shape[0], times.shape[1]});
    remember(builder, emit_features(builder, node), memory);
    const View terms = emit_terms(builder, node, memory);
    const View sums =
        dense_as((may_overflow(node) ? wrapping_sums : emit_depth_sum)(builder, terms),
                 {1, 1, batch, terms.shape.w});
    // The reference kernel leaves a fused ReLU to the output's range.
    const Scale scale =
        checked_scale(scale_between(node.input(state), times, node.output()), INT32_MAX);
    Words(builder).rescale(sums, scale, builder.write(node.output_id(), sums.shape),
                           arithmetic_between(node.input(), node.output()));
}

Breach check_length(const Node& node) {
    const int64_t length = int64_t{node.attributes().rank} * node.input(time_weights).shape[1];
    return length <= max_terms ? "" : "it is " + std::to_string(length);
}

} // namespace

void add_svdf(Rules& all) {
    all.push_back(
        {.operators = "SVDF",
         .kinds = {OperatorKind::Svdf},
         .method = "A convolution into the state, and 32-bit products summed over time.",
         .takes_variables = true,
         .constraints = {same_type({0, feature_weights}, {DataType::Int8}),
                         lifted_in(3, input_type(state, "The state", {DataType::Int16})),
                         input_type(state, "The state", {DataType::Int8, DataType::Int16}),
                         {"The time weights have the state's type", "Convert the model again",
                          [](const Node& node) -> Breach {
                              return node.input(time_weights).type == node.input(state).type
                                         ? ""
                                         : "they differ";
                          }},
                         input_type(bias, "The bias", {DataType::Int32}),
                         constant_input(feature_weights, "The matrix of feature weights"),
                         constant_input(time_weights, "The matrix of time weights"),
                         constant_input(bias, "The bias"),
                         quantised({0, feature_weights, time_weights, state}),
                         {"The rank times the memory's length is at most 16000",
                          "Shorten the memory, or lower the rank", check_length},
                         {"The state is a variable", "Convert the model with a stateful SVDF",
                          [](const Node& node) -> Breach {
                              return node.input(state).variable ? "" : "it is not";
                          }}},
         .lower = lower});
}

} // namespace carina::ethos_u
