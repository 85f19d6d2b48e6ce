// From a Graph to Ethos-U tasks.
#pragma once

#include "ethos_u/accelerator.hpp"

#include <carina/architecture.hpp>

namespace carina::ethos_u {

struct LoweringOptions {
    bool exact = false; ///< Operators that would not match the reference stay on the CPU.
    std::vector<std::string> cpu_operators; ///< Types or names of operators to leave on the CPU.
    Form form = Form::Quick;
};

/// Every NPU task's detail is an `Arithmetic`, and the task is within the hardware's limits.
/// `may_be_bricks`, the granules and the detail's ids are left for `finish_workload`.
Lowering lower(const Graph& graph, const Target& target, const LoweringOptions& options);

/// The page of supported operators, made from the constraints that `lower` applies.
std::string operator_manual();

} // namespace carina::ethos_u
