#include "ethos_u/lowering/operators/rules.hpp"

#include <algorithm>

namespace carina::ethos_u {

Rules shared_rules() {
    Rules all;
    add_convolution(all);
    add_depthwise_convolution(all);
    add_transposed_convolution(all);
    add_fully_connected(all);
    add_pools(all);
    add_add(all);
    add_add_n(all);
    add_multiply(all);
    add_minimum_maximum(all);
    add_rescaling(all);
    add_leaky_relu(all);
    add_curves(all);
    add_table_functions(all);
    add_hard_swish(all);
    add_divide(all);
    add_float_functions(all);
    add_cast(all);
    add_reshape(all);
    add_transpose(all);
    add_slice(all);
    add_gather(all);
    add_concatenate(all);
    add_pad(all);
    add_matrix_products(all);
    add_sums(all);
    add_extremes(all);
    add_softmax(all);
    add_log_softmax(all);
    add_squared_difference(all);
    add_resize_nearest(all);
    add_resize_bilinear(all);
    add_lstm(all);
    add_svdf(all);
    add_l2_normalise(all);
    add_select(all);
    add_integer_arithmetic(all);
    add_integer_functions(all);
    // The manual lists TOSA's operators after TFLite's.
    std::stable_partition(all.begin(), all.end(),
                          [](const Rule& rule) { return !rule.operators.starts_with("TOSA"); });
    return all;
}

} // namespace carina::ethos_u
