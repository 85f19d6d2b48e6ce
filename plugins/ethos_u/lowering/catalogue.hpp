// All Rules. Each file of operators/ adds its own.
#pragma once

#include "ethos_u/lowering/rules/rule.hpp"

namespace carina::ethos_u {

using Catalogue = std::vector<Rule>;

void add_convolution(Catalogue& all);
void add_depthwise_convolution(Catalogue& all);
void add_transposed_convolution(Catalogue& all);
void add_fully_connected(Catalogue& all);
void add_pools(Catalogue& all);
void add_add(Catalogue& all);
void add_add_n(Catalogue& all);
void add_multiply(Catalogue& all);
void add_minimum_maximum(Catalogue& all);
void add_rescaling(Catalogue& all);
void add_leaky_relu(Catalogue& all);
void add_curves(Catalogue& all);
void add_table_functions(Catalogue& all);
void add_hard_swish(Catalogue& all);
void add_divide(Catalogue& all);
void add_float_functions(Catalogue& all);
void add_cast(Catalogue& all);
void add_reshape(Catalogue& all);
void add_transpose(Catalogue& all);
void add_slice(Catalogue& all);
void add_gather(Catalogue& all);
void add_concatenate(Catalogue& all);
void add_pad(Catalogue& all);
void add_matrix_products(Catalogue& all);
void add_sums(Catalogue& all);
void add_extremes(Catalogue& all);
void add_softmax(Catalogue& all);
void add_log_softmax(Catalogue& all);
void add_squared_difference(Catalogue& all);
void add_resize_nearest(Catalogue& all);
void add_resize_bilinear(Catalogue& all);
void add_lstm(Catalogue& all);
void add_svdf(Catalogue& all);

/// In the manual's order.
const Catalogue& catalogue();

} // namespace carina::ethos_u
