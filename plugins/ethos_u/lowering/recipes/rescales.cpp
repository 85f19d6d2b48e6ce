#include "ethos_u/lowering/recipes/rescales.hpp"

#include "ethos_u/lowering/building/tasks.hpp"
#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/recipes/words.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

#include <fmt/core.h>

namespace carina::ethos_u {
namespace {

using namespace integers;

/// A convolution scales into words in one job, but has a 10-byte record for each channel. Beyond
/// this depth, a tuned number, two elementwise jobs are quicker than fetching those.
constexpr int max_recorded_depth = 64;

/// Only an 8-bit type has been seen with a zero point.
bool holds_zero_point(DataType type, int zero_point) {
    return is_8_bit(type) ? bounds_of(type).clamp(zero_point) == zero_point : zero_point == 0;
}

/// Words take no zero point and no clamp.
bool fits_output_stage(const IntegerSettings& settings, DataType output) {
    return holds_zero_point(output, settings.result.zero_out) &&
           (output != DataType::Int32 || !has_clamp(settings));
}

Breach check_result(const Node& node, Result allowed) {
    const IntegerRescale& result = node.op.integer.result;
    const DataType type = node.output().type;
    const bool has_records = allowed == Result::PerChannel;
    if (size_of(type) > 4) {
        return "its result stays an int48";
    }
    const bool fits = result.zero_in == 0 && fits_output_stage(node.op.integer, type) &&
                      (has_records || (!is_per_channel(result) &&
                                       (type != DataType::Int32 || !is_scaled(result))));
    return fits ? "" : "its result has a zero point, clamp or scale that no job can apply";
}

void rescale_narrow(Builder& builder, const View& input, const IntegerSettings& settings,
                    const View& output) {
    const IntegerRescale& rescale = settings.result;
    Arithmetic arithmetic = output_stage(settings);
    arithmetic.input_zero_point = rescale.zero_in;
    const std::optional<int64_t> factor = whole_factor(rescale);
    if (output.type != DataType::Int32 && !is_per_channel(rescale)) {
        const bool only_clamps = is_identity(rescale) && input.type == output.type;
        emit_unary(builder, only_clamps ? TaskKind::MaxPool : TaskKind::AveragePool, input, output,
                   arithmetic);
    } else if (factor && *factor <= INT16_MAX) {
        arithmetic.operand_scale = {static_cast<uint32_t>(*factor), 0};
        arithmetic.output_scale = {};
        emit_scalar(builder, TaskKind::Add, input, 0, output, arithmetic);
    } else {
        emit_channel_factors(builder, input, output, std::vector<int16_t>(input.shape.c, 1),
                             arithmetic);
        std::vector<ChannelScale>& records = builder.emitted().back().arithmetic.channels;
        for (size_t channel = 0; channel < records.size(); ++channel) {
            records[channel].scale = scale_of(rescale, channel);
        }
    }
}

/// The multipliers are a constant operand. A job has one shift, so each run of channels with the
/// same shift is a job.
void rescale_words(Builder& builder, const View& input, const IntegerSettings& settings,
                   const View& output) {
    const IntegerRescale& rescale = settings.result;
    Arithmetic arithmetic = output_stage(settings);
    if (!is_per_channel(rescale)) {
        Words(builder).rescale(input, arithmetic.output_scale, output, arithmetic);
        return;
    }
    const View multipliers = builder.constant(
        DataType::Int32, {.c = input.shape.c},
        std::vector<int64_t>(rescale.multipliers.begin(), rescale.multipliers.end()));
    for (int first = 0, end = 0; first < input.shape.c; first = end) {
        while (end < input.shape.c && rescale.shifts[end] == rescale.shifts[first]) {
            ++end;
        }
        const auto run = [&](const View& view) {
            return sub_view(view, {0, 0, 0, first},
                            {view.shape.n, view.shape.h, view.shape.w, end - first});
        };
        arithmetic.output_scale = {1, rescale.shifts[first]};
        emit_binary(builder, TaskKind::Multiply, run(input), run(multipliers), run(output),
                    arithmetic);
    }
}

/// Adds the zero point and clamps in words, where the output stage cannot.
void shift_and_clamp(Builder& builder, View value, const IntegerSettings& settings,
                     const View& output) {
    Words words(builder);
    for (const auto& [kind, operand, neutral] :
         {std::tuple(TaskKind::Add, settings.result.zero_out, 0),
          {TaskKind::Maximum, settings.clamp_min, INT32_MIN},
          {TaskKind::Minimum, settings.clamp_max, INT32_MAX}}) {
        value = operand == neutral ? value : words.binary(kind, value, words.constant(operand));
    }
    emit_rescale(builder, value, {}, output);
}

} // namespace

std::vector<DataType> integer_types() {
    return {DataType::Int8, DataType::UInt8, DataType::Int16, DataType::Int32};
}

std::vector<Constraint> integer_constraints(std::vector<size_t> inputs, std::vector<DataType> types,
                                            Result result) {
    std::vector<Constraint> constraints;
    for (const size_t index : inputs) {
        constraints.push_back(input_type(index, fmt::format("Input {}", index), types));
    }
    constraints.push_back(
        {fmt::format("An int48 result goes straight into a RESCALE{}",
                     result == Result::PerChannel ? "" : " with one scale, to 8 or 16 bits"),
         "Rescale the result before anything else reads it",
         [result](const Node& node) { return check_result(node, result); }});
    return constraints;
}

Evaluator integer_evaluator(const Node& node) {
    return [function = function_of(node.graph, node.op)](double a, double b) {
        return function({static_cast<int64_t>(a), static_cast<int64_t>(b), 0}, 0);
    };
}

Scale scale_of(const IntegerRescale& rescale, size_t channel) {
    const size_t index = is_per_channel(rescale) ? channel : 0;
    return is_scaled(rescale)
               ? Scale{static_cast<uint32_t>(rescale.multipliers[index]), rescale.shifts[index]}
               : Scale{};
}

Rounding rounding_of(const IntegerRescale& rescale) {
    return is_scaled(rescale) && !rescale.rounds_twice ? Rounding::Natural : Rounding::Double;
}

std::optional<int64_t> whole_factor(const IntegerRescale& rescale) {
    const auto [multiplier, shift] = scale_of(rescale);
    const int64_t factor = int64_t{multiplier} >> shift;
    return !is_per_channel(rescale) && factor << shift == multiplier ? std::optional(factor)
                                                                     : std::nullopt;
}

bool takes_zero_point(DataType type, const IntegerRescale& rescale) {
    return size_of(type) <= 2 && holds_zero_point(type, rescale.zero_in) && rescale.zero_out == 0;
}

Arithmetic output_stage(const IntegerSettings& settings) {
    Arithmetic stage;
    stage.output_scale = scale_of(settings.result);
    stage.rounding = rounding_of(settings.result);
    stage.output_zero_point = settings.result.zero_out;
    stage.clamp_min = settings.clamp_min;
    stage.clamp_max = settings.clamp_max;
    return stage;
}

void emit_rescale(Builder& builder, View input, const IntegerSettings& settings,
                  const View& output) {
    IntegerSettings rest = settings;
    IntegerRescale& rescale = rest.result;
    if (is_identity(rescale) && !has_clamp(settings) && input.type == output.type) {
        emit_copy(builder, input, output);
        return;
    }
    if (!fits_output_stage(settings, output.type)) {
        rescale.zero_out = 0;
        shift_and_clamp(builder, rescaled(builder, input, rescale), settings, output);
        return;
    }
    if (!holds_zero_point(input.type, rescale.zero_in)) {
        Words words(builder);
        input = words.subtract(rescaled(builder, input, {}),
                               words.constant(std::exchange(rescale.zero_in, 0)));
    }
    if (input.type != DataType::Int32 && output.type == DataType::Int32 &&
        !is_per_channel(rescale) && input.shape.c > max_recorded_depth &&
        whole_factor(rescale).value_or(INT32_MAX) > INT16_MAX) {
        input = rescaled(builder, input, {.zero_in = std::exchange(rescale.zero_in, 0)});
    }
    (input.type == DataType::Int32 ? rescale_words : rescale_narrow)(builder, input, rest, output);
}

View rescaled(Builder& builder, const View& input, const IntegerRescale& rescale, DataType type) {
    if (input.type == type && is_identity(rescale)) {
        return input;
    }
    const View result = builder.temporary(type, input.shape);
    emit_rescale(builder, input, {.result = rescale}, result);
    return result;
}

void finish(Builder& builder, const Node& node, const View& value) {
    const IntegerSettings& settings = node.op.integer;
    if (is_identity(settings.result) && !has_clamp(settings) && value.type == node.output().type) {
        builder.define(node.output_id(), strided_of(value));
    } else {
        emit_rescale(builder, value, settings, builder.write(node.output_id(), value.shape));
    }
}

View look_up_words(Builder& builder, const View& input, int32_t (*function)(int)) {
    std::vector<int64_t> entries;
    for (int value = INT8_MIN; value <= INT8_MAX; ++value) {
        entries.push_back(function(value));
    }
    Arithmetic arithmetic;
    arithmetic.table = pack_integers(DataType::Int32, entries);
    const View index = rescaled(builder, input, {}, DataType::Int8);
    const View result = builder.temporary(DataType::Int32, input.shape);
    emit_scalar(builder, TaskKind::Subtract, index, 0, result, arithmetic);
    return result;
}

} // namespace carina::ethos_u
