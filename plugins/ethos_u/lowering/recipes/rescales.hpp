// What the operators on bare integers share: their rescales, as the output stage of a job where the
// hardware has that, and otherwise as jobs of their own on 32-bit words.
#pragma once

#include "ethos_u/lowering/building/builder.hpp"
#include "integers/integers.hpp"

namespace carina::ethos_u {

/// Those of `inputs` have one of `types`; the output has at most 32 bits; and the result is one
/// that an output stage can give, or with `Result::PerChannel` the records of a convolution.
enum class Result : uint8_t { PerTensor, PerChannel };
std::vector<Constraint> integer_constraints(std::vector<size_t> inputs, std::vector<DataType> types,
                                            Result result = Result::PerTensor);
/// int8, uint8, int16 and int32.
std::vector<DataType> integer_types();
/// Of a pointwise operator.
Evaluator integer_evaluator(const Node& node);

Scale scale_of(const IntegerRescale& rescale, size_t channel = 0);
Rounding rounding_of(const IntegerRescale& rescale);
/// The scale of a rescale that multiplies by a whole number.
std::optional<int64_t> whole_factor(const IntegerRescale& rescale);
/// Whether a job can read a tensor of that type with the rescale's zero point, and need add none.
bool takes_zero_point(DataType type, const IntegerRescale& rescale);

/// The scale (of channel 0), rounding, zero point and clamp that give the result.
Arithmetic output_stage(const IntegerSettings& settings);

/// Any `settings.result` and clamp, between any two of `integer_types`.
void emit_rescale(Builder& builder, View input, const IntegerSettings& settings,
                  const View& output);
/// The same, to a temporary; `input` itself if it is that already.
View rescaled(Builder& builder, const View& input, const IntegerRescale& rescale,
              DataType type = DataType::Int32);
/// Makes the operator's output of `value`, which is what it computes before its result.
void finish(Builder& builder, const Node& node, const View& value);
/// The word that `function` gives for each value of `input`, which is first clamped to an int8.
View look_up_words(Builder& builder, const View& input, int32_t (*function)(int));

} // namespace carina::ethos_u
