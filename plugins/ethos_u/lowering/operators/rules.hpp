// The Rules that all chips share. Each file of this folder adds its own.
#pragma once

#include "ethos_u/lowering/rules/rule.hpp"

namespace carina::ethos_u {

using Rules = std::vector<Rule>;

void add_convolution(Rules& all);
void add_depthwise_convolution(Rules& all);
void add_transposed_convolution(Rules& all);
void add_fully_connected(Rules& all);
void add_pools(Rules& all);
void add_add(Rules& all);
void add_add_n(Rules& all);
void add_multiply(Rules& all);
void add_minimum_maximum(Rules& all);
void add_rescaling(Rules& all);
void add_leaky_relu(Rules& all);
void add_curves(Rules& all);
void add_table_functions(Rules& all);
void add_hard_swish(Rules& all);
void add_divide(Rules& all);
void add_float_functions(Rules& all);
void add_cast(Rules& all);
void add_reshape(Rules& all);
void add_transpose(Rules& all);
void add_slice(Rules& all);
void add_gather(Rules& all);
void add_concatenate(Rules& all);
void add_pad(Rules& all);
void add_matrix_products(Rules& all);
void add_sums(Rules& all);
void add_extremes(Rules& all);
void add_softmax(Rules& all);
void add_log_softmax(Rules& all);
void add_squared_difference(Rules& all);
void add_resize_nearest(Rules& all);
void add_resize_bilinear(Rules& all);
void add_lstm(Rules& all);
void add_svdf(Rules& all);
void add_select(Rules& all);
void add_l2_normalise(Rules& all);
void add_integer_arithmetic(Rules& all);
void add_integer_functions(Rules& all);

/// In the manual's order.
Rules shared_rules();

} // namespace carina::ethos_u
