#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/recipes/broadcasting.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

#include <algorithm>

namespace carina::ethos_u {
namespace {

bool takes_maximum(const Node& node) {
    return node.op.kind == OperatorKind::Maximum;
}

Evaluator evaluator_of(const Node& node) {
    return [larger = takes_maximum(node)](double a, double b) {
        return larger ? std::max(a, b) : std::min(a, b);
    };
}

void lower_extreme(Builder& builder, const Node& node) {
    emit_operator(builder, node, takes_maximum(node) ? TaskKind::Maximum : TaskKind::Minimum, {});
}

} // namespace

void add_minimum_maximum(Rules& all) {
    all.push_back(
        {.operators = "MAXIMUM, MINIMUM",
         .kinds = {OperatorKind::Maximum, OperatorKind::Minimum},
         .method = "One elementwise job, or a clamp. Like the reference kernels it "
                   "compares stored values, even if the operands are quantised differently.",
         .applies = is_integer,
         .constraints = {same_type({0, 1}, quantised_types()), lifted_in(3, broadcast_fits())},
         .lower = lower_extreme,
         .evaluator = evaluator_of});
}

} // namespace carina::ethos_u
