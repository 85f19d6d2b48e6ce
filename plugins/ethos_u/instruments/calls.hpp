// Finds the NPU's operators in a compiled model, as TFLite Micro and the driver would.
#pragma once

#include <carina/binary.hpp>

namespace carina::ethos_u::decoded {

using PayloadTest = bool (*)(const Bytes& payload);

/// The calls whose payloads are wanted. Throws `Error` for such an operator that TFLite Micro or
/// the driver would refuse, or whose inputs and outputs its stream could not reach.
std::vector<Call> calls_where(const Graph& model, PayloadTest is_wanted);

} // namespace carina::ethos_u::decoded
