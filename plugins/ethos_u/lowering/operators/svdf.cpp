// SVDF: features of the input enter a memory of the latest ones, which is weighed over time.
#include "ethos_u/lowering/catalogue.hpp"
#include "ethos_u/lowering/constraints.hpp"
#include "ethos_u/lowering/exponentials.hpp"
#include "ethos_u/lowering/scales.hpp"
#include "ethos_u/lowering/words.hpp"

#include <fmt/core.h>

namespace carina::ethos_u {
namespace {

constexpr size_t feature_weights = 1, time_weights = 2, bias = 3, state = 4;

/// The reference kernel works this out in single precision.
Scale scale_between(const Tensor& a, const Tensor& b, const Tensor& result) {
    return quantise_scale(scale_of(a) * scale_of(b) / scale_of(result));
}

View emit_features(Builder& builder, const Node& node) {
    const Tensor& matrix = node.input(feature_weights);
    const std::vector<int64_t> values = matrix.integers();
    const int filters = matrix.shape[0];
    Arithmetic arithmetic;
    arithmetic.input_zero_point = zero_point_of(node.input());
    arithmetic.weights = std::make_shared<Weights>(
        Weights{filters, 1, 1, matrix.shape[1], {values.begin(), values.end()}});
    arithmetic.channels.assign(filters,
                               {0, scale_between(node.input(), matrix, node.input(state))});
    const View features =
        builder.temporary(DataType::Int16, {1, 1, node.input().shape[0], filters});
    emit_window(builder, TaskKind::Convolution, {}, builder.read(node.input_id()), features,
                arithmetic);
    return features;
}

/// Each filter's oldest value leaves its memory, and the new one enters.
void remember(Builder& builder, const View& features, const View& memory) {
    const auto [n, batch, filters, length] = memory.shape;
    if (length > 1) {
        const Shape4 rest{n, batch, filters, length - 1};
        const View moved = builder.temporary(DataType::Int16, rest);
        emit_copy(builder, sub_view(memory, {0, 0, 0, 1}, rest), moved);
        emit_copy(builder, moved, sub_view(memory, {0, 0, 0, 0}, rest));
    }
    emit_copy(builder, features, sub_view(memory, {0, 0, 0, length - 1}, {n, batch, filters, 1}));
}

void lower(Builder& builder, const Node& node) {
    const Tensor& times = node.input(time_weights);
    const int batch = node.input().shape[0], units = node.output().shape[1];
    const View memory =
        builder.write(node.input_id(state), {1, batch, times.shape[0], times.shape[1]});
    remember(builder, emit_features(builder, node), memory);

    const Shape4 by_unit{1, batch, units, node.attributes().rank * times.shape[1]};
    const View weights = builder.read(node.input_id(time_weights), {1, 1, units, by_unit.c});
    const View products = builder.temporary(DataType::Int32, by_unit);
    emit_binary(builder, TaskKind::Multiply, dense_as(memory, by_unit), weights, products, {});
    Words words(builder);
    View sums = dense_as(emit_depth_sum(builder, products), {1, 1, batch, units});
    if (node.has_input(bias)) {
        sums = words.add(sums, builder.read(node.input_id(bias), {.c = units}));
    }
    // The reference kernel leaves a fused ReLU to the output's range.
    words.rescale(sums, scale_between(node.input(state), times, node.output()),
                  builder.write(node.output_id(), sums.shape),
                  arithmetic_between(node.input(), node.output()));
}

} // namespace

void add_svdf(Catalogue& all) {
    all.push_back(
        {.operators = "SVDF",
         .kinds = {OperatorKind::Svdf},
         .method = "A convolution into the state, and 32-bit products summed over time.",
         .takes_variables = true,
         .constraints = {same_type({0, feature_weights}, {DataType::Int8}),
                         input_type(time_weights, "The matrix of time weights", {DataType::Int16}),
                         input_type(state, "The state", {DataType::Int16}),
                         input_type(bias, "The bias", {DataType::Int32}),
                         constant_input(feature_weights, "The matrix of feature weights"),
                         quantised({0, feature_weights, time_weights, state}),
                         {"The state is a variable", "Convert the model with a stateful SVDF",
                          [](const Node& node) -> Finding {
                              return node.input(state).variable ? "" : "it is not";
                          }}},
         .lower = lower});
}

} // namespace carina::ethos_u
