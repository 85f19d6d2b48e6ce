// The compiled model as TFLite Micro wants it: an "ethos-u" operator for each run of NPU steps.
#pragma once

#include <carina/binary.hpp>

namespace carina::ethos_u {

/// The runs of steps between the CPU's, each of which is one call.
std::vector<std::span<const Step>> npu_runs(const Program& program);

/// `payloads` has one for each of `npu_runs`. Sets the Binary's model and calls.
Binary build_model(const Graph& graph, const Workload& workload, const Program& program,
                   const std::vector<Bytes>& payloads);

} // namespace carina::ethos_u
