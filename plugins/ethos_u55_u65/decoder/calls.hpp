// Finds the NPU's operators in a compiled model, as TFLite Micro and the driver would.
#pragma once

#include <carina/binary.hpp>

namespace carina::ethos_u::decoded {

/// The calls for `accelerators()`. Throws `Error` for an operator that TFLite Micro or the driver
/// would refuse, or whose inputs and outputs its stream could not reach.
std::vector<Call> calls_in(const Graph& model);

} // namespace carina::ethos_u::decoded
