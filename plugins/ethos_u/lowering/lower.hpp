// From a Graph to Ethos-U tasks. Placement chooses a Rule for each operator, the Rules write their
// tasks into a Sketch, and tuning makes that cheap. Each folder includes only those above it:
//
//   rules/      what a Rule and a Constraint are, and the common constraints
//   numbers/    the reference kernels' fixed-point and float arithmetic
//   sketch/     the Sketch, the geometry of its tasks, and the chip's Dialect
//   tuning/     the passes over a whole Sketch
//   building/   the Builder, and work of any size cut into tasks that the hardware has
//   recipes/    what several operators have in common
//   operators/  the Rules, each beside its constraints; rules.hpp there lists them
#pragma once

#include "ethos_u/lowering/sketch/dialect.hpp"

#include <carina/architecture.hpp>

namespace carina::ethos_u {

/// Every NPU task's detail is an `Arithmetic`, and the task is within the hardware's limits.
/// `may_be_bricks`, the granules and the detail's ids are left for `finish_workload`.
Lowering lower(const Graph& graph, const Target& target, const Dialect& dialect,
               const LoweringOptions& options);

/// The page of supported operators, made from the constraints that `lower` applies.
std::string operator_manual(const Dialect& dialect);

} // namespace carina::ethos_u
