// What this chip adds to the shared lowering: Rules of its own, and its last tuning passes.
#pragma once

#include "ethos_u/lowering/building/tasks.hpp"
#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u85/detail.hpp"

namespace carina::ethos_u85 {

/// The options that turn the chip's abilities off.
struct Abilities {
    bool chains = true, fast_weights = true, sparse_weights = true;
};

Dialect dialect_of(const Accelerator& accelerator, Abilities abilities);

// Each puts its Rules before the shared ones for the same kinds, or amends those.
void add_resizes(Rules& all);
void amend_extremes(Rules& all);
void add_indexing(Rules& all);
void add_logic(Rules& all);
void amend_integer_arithmetic(Rules& all);
void amend_matrix_products(Rules& all);

/// The first Rule for a kind of operator.
Rules::iterator first_for(Rules& all, OperatorKind kind);

/// An elementwise operation that the shared lowering does not have. See `emit_binary`.
void emit_elementwise(Builder& builder, code::Elementwise mode, const View& a, const View& b,
                      const View& output, Arithmetic arithmetic = {}, Variant variant = {});
/// The same for a comparison, whose int8 result is 0 or 1.
void emit_comparison(Builder& builder, code::Elementwise mode, const View& a, const View& b,
                     const View& output, Arithmetic arithmetic = {}, const Variant& variant = {});
/// Each element of `first` where the 8-bit `condition` is not 0, and else that of `second`.
void emit_selection(Builder& builder, const View& condition, View first, View second, View output);

// See `Dialect`.
void admit(const SketchTask& task);
bool emit_turning_copy(Builder& builder, Nest nest);
void emit_product(Builder& builder, const View& left, const View& right, const View& result,
                  Arithmetic arithmetic);

/// Splits the tasks that no single operation can do: some that write backwards, and a clamped
/// curve.
void split_illegal_tasks(Sketch& sketch);
/// Gives each task its one `Stage`, and notes which formats its weights allow.
void spell_out_stages(Sketch& sketch, Abilities abilities);
/// Joins each elementwise task to the task that alone makes one of its operands.
void form_chains(Sketch& sketch);

} // namespace carina::ethos_u85
