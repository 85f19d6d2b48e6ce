// The page of supported operators.
#include "ethos_u/lowering/placement.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

#include <fmt/core.h>

namespace carina::ethos_u {
namespace {

constexpr const char* introduction = R"(# Operators

`carina operators` prints this page from the constraints that the compiler applies. It holds for
{}.

An operator that breaks a constraint stays on the CPU, unchanged. The summary and the reports then
give the constraint, the value found and the remedy.

Results equal those of TFLite Micro's reference kernels bit for bit (LiteRT's, where it has no such
kernel), except where a section has a **Deviation**, and where those kernels are undefined. An int32
value that overflows {}.
Two options of the architecture change what runs where:

- `--set architecture.exact=true` leaves an operator on the CPU if its result could differ,
  for either reason.
- `--set "architecture.cpu_operators=[SOFTMAX, my_tensor]"` leaves operators there by type, or by
  the name of their first output.

Any chain of operators that is a function of one 8-bit tensor becomes a single table, in the job
that makes that tensor where this is faster. The chain may fork and meet again, as in
x * LOGISTIC(x), use constants whose elements are all equal, and pass through float32.

The sections whose names start with "TOSA" are for that format, whose results are always exact. A
TOSA graph has no CPU, so there a broken constraint is an error. Its other operators share the
sections of TFLite's: ARGMAX, CONCAT, GATHER, IDENTITY, PAD, REDUCE_ALL, REDUCE_ANY, REDUCE_MAX,
REDUCE_MIN, RESHAPE, REVERSE, SLICE, TILE and TRANSPOSE.

## Every operator

)";

std::string table_of(const std::vector<Constraint>& constraints) {
    std::string text = "| Constraint | Remedy |\n|---|---|\n";
    for (const Constraint& constraint : constraints) {
        if (!constraint.lifted_in) {
            text += fmt::format("| {} | {} |\n", constraint.rule, constraint.remedy);
        }
    }
    return text;
}

} // namespace

std::string operator_manual(const Dialect& dialect) {
    std::vector<Constraint> common = placement_constraints();
    common.insert(common.end(), general_constraints().begin(), general_constraints().end());
    const char* const overflow =
        dialect.saturates_words
            ? "saturates on the NPU, and a layer whose sum passes 32 bits gives the true result"
            : "is taken to wrap on the NPU, which no source confirms";
    std::string text = fmt::format(introduction, dialect.chips, overflow) + table_of(common);
    for (const Rule& rule : dialect.rules) {
        text += fmt::format("\n## {}\n\n{}\n", rule.operators, rule.method);
        if (!rule.deviation.empty()) {
            text += fmt::format("\n**Deviation.** {}\n", rule.deviation);
        }
        if (!rule.constraints.empty()) {
            text += "\n" + table_of(rule.constraints);
        }
    }
    return text;
}

} // namespace carina::ethos_u
