// The float32 arithmetic of the pointwise operators, as the reference kernels round it.
#pragma once

#include <carina/graph.hpp>

namespace carina::ethos_u {

std::vector<OperatorKind> real_kinds();
/// For an operator of one of `real_kinds()`, with its fused activation. A unary one ignores `b`.
float real_result(const Operator& op, float a, float b);

} // namespace carina::ethos_u
