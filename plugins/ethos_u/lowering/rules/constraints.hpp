// The constraints that many lowerings share.
#pragma once

#include "ethos_u/lowering/rules/rule.hpp"
#include <carina/workload.hpp>

namespace carina::ethos_u {

/// Indices of an operator's inputs. Those that it leaves out are skipped.
using Inputs = std::vector<size_t>;

/// These inputs and the first output have one type, which is among `types`.
Constraint same_type(Inputs inputs, std::vector<DataType> types);
/// All inputs, however many, have the first output's type.
Constraint inputs_alike();
/// Input `index`, which the manual calls `role` ("The bias"), has one of `types`.
Constraint input_type(size_t index, const std::string& role, std::vector<DataType> types);
Constraint output_type(std::vector<DataType> types);
/// These inputs and the first output each have one positive scale.
Constraint quantised(Inputs inputs);
Constraint constant_input(size_t index, const std::string& role);
/// Input `index` is an int32 or int64 constant, such as axes or sizes.
Constraint constant_integers(size_t index, const std::string& role);
/// The fused activation is none or a kind of ReLU.
Constraint clamping_activation();
/// See `Constraint::lifted_in`.
Constraint lifted_in(int edition, Constraint constraint);

/// Whether neither the first input nor the first output is a float.
bool is_integer(const Node& node);
/// For `Rule::undefined`: arithmetic on int32 values can overflow.
Breach int32_overflow(const Node& node);
/// int8, uint8 and int16.
std::vector<DataType> quantised_types();

inline constexpr int64_t max_jobs_per_operator = 65536;
/// The four axes for a job that works value by value. A batch of too many jobs joins the rows.
Shape4 pointwise_shape(const std::vector<int>& sizes);
/// What holds for every operator: those with a check first, then those found while lowering.
const std::vector<Constraint>& general_constraints();
/// Each throws `Unmet` with one of the general constraints.
[[noreturn]] void refuse_malformed(Breach found); ///< Operands, shapes or options disagree.
[[noreturn]] void refuse_scale(Breach found);     ///< A factor that the hardware cannot hold.
[[noreturn]] void refuse_wrap(Breach found);      ///< The reference kernel could overflow.
[[noreturn]] void refuse_size(Breach found);      ///< Beyond what can be cut into jobs.
[[noreturn]] void refuse_inexact(Breach found);
[[noreturn]] void refuse_unproven(Breach found);

/// An axis that may count from the end, as one in [0, rank). Calls `refuse_malformed` if it is
/// none.
size_t axis_within(int64_t axis, size_t rank);

/// "1x8x8x3"; "a scalar".
std::string shape_text(const std::vector<int>& shape);

} // namespace carina::ethos_u
