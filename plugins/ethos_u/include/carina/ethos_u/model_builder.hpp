// The compiled model as TFLite Micro wants it: an "ethos-u" operator for each run of NPU steps.
#pragma once

#include <carina/binary.hpp>

namespace carina::ethos_u {

/// The steps of each call: the runs between the CPU's steps, and then perhaps a closing call, which
/// has none.
std::vector<std::span<const Step>> npu_runs(const Graph& graph, const Workload& workload,
                                            const Program& program);

/// `payloads` has one for each of `npu_runs`. Sets the Binary's model and calls.
Binary build_model(const Graph& graph, const Workload& workload, const Program& program,
                   const std::vector<Bytes>& payloads);

/// NXP's delegate for LiteRT claims an integer LSTM that is on the CPU, to compile it itself, and
/// crashes. It leaves alone an operator with an operand of five axes, and the CPU's kernels look
/// only at the size of the cell state. So this gives that state further axes of length 1.
void hide_lstms_from_delegate(Graph& model);

} // namespace carina::ethos_u
