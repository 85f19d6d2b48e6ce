// Which operators go to the NPU, and why the others do not.
#pragma once

#include "ethos_u/lowering/lower.hpp"
#include "ethos_u/lowering/tracing.hpp"

namespace carina::ethos_u {

struct Placing {
    const Rule* rule = nullptr;
    std::optional<Fallback> fallback;
    bool for_runtime = false; ///< It is on the CPU only because the runtime would lose its state.
};

/// Checks each operator's constraints, and traces the functions among those that pass. Throws
/// `Error` if `options` names an operator that the graph does not have.
IdVector<OperatorId, Placing> choose_rules(const Graph& graph, const std::vector<Rule>& rules,
                                           const LoweringOptions& options, Tracer& tracer);

/// The constraints that depend on an operator's neighbours or on the options.
const std::vector<Constraint>& placement_constraints();

Fallback fallback_of(OperatorId id, const Unmet& unmet);

} // namespace carina::ethos_u
