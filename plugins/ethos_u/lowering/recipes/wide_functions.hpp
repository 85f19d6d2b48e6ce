// A function from int16 to int16 that the model computes in float. No table has room for all its
// values, so the closest of a few forms is taken, and its error is found by trying every input.
#pragma once

#include "ethos_u/lowering/building/builder.hpp"
#include "ethos_u/lowering/tracing.hpp"

namespace carina::ethos_u {

/// `node` is the QUANTIZE that ends it. Throws `Unmet` if no form is close enough.
void require_close_fit(const Node& node, const Dependence& function,
                       const LoweringOptions& options);
void lower_wide_function(Builder& builder, const Node& node, const Dependence& function);

} // namespace carina::ethos_u
