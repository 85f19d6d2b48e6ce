// From what the shared lowering says of a task to what this chip's registers take.
#include "ethos_u/instruments/curves.hpp"
#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"
#include "ethos_u85/lowering/lowering.hpp"
#include "ethos_u85/weights/formats.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <map>

namespace carina::ethos_u85 {
namespace {

using code::Activation, code::Elementwise, code::Pool;

/// With a multiplier of 31 bits, a sum of this many 16-bit values is still divided exactly.
constexpr int64_t max_wide_divisor = 16384;

/// The shared lowering uses a 32nd bit of multiplier only to divide, with ties away from zero.
/// This gives the divisor, or 0 for any other scale.
int64_t divisor_of(Scale scale) {
    return scale.multiplier <= INT32_MAX
               ? 0
               : std::llround(std::ldexp(1.0 / scale.multiplier, scale.shift));
}

/// A multiplier that is slightly too large sends ties away from zero.
Scale dividing_by(int64_t divisor) {
    const int bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(divisor - 1)));
    return {static_cast<uint32_t>((((int64_t{1} << 30) + 1) << bits) / divisor), 30 + bits};
}

code::Rounding rounding_of(Rounding rounding) {
    return std::array{code::Rounding::Double, code::Rounding::ToZero,
                      code::Rounding::Natural}[index_of(rounding)];
}

/// Wide accumulators leave the multiplier only 15 bits. A longer one shows that the reference
/// kernel's sums have 32 bits too.
int accumulator_bits_of(const SketchTask& task) {
    const Arithmetic& arithmetic = task.arithmetic;
    const auto is_short = [](Scale scale) { return scale.multiplier <= INT16_MAX; };
    const bool may_be_wide =
        arithmetic.wide_accumulator && is_short(arithmetic.output_scale) &&
        std::ranges::all_of(arithmetic.channels, is_short, &ChannelScale::scale);
    return may_be_wide ? 48 : 32;
}

Opcode opcode_of(const SketchTask& task) {
    switch (task.kind) {
    case TaskKind::Convolution: return code::Conv::WeightStream;
    case TaskKind::Depthwise: return depthwise_opcode;
    case TaskKind::AveragePool: return task.arithmetic.divides_by_count ? Pool::Average : Pool::Sum;
    case TaskKind::ReduceSum: return Pool::ReduceSum;
    case TaskKind::Multiply: return Elementwise::Mul;
    case TaskKind::Add: return Elementwise::Add;
    case TaskKind::Subtract: return Elementwise::Sub;
    case TaskKind::Minimum: return Elementwise::Min;
    case TaskKind::Maximum: return Elementwise::Max;
    case TaskKind::ShiftRight: return Elementwise::Shr;
    case TaskKind::ShiftLeft: return Elementwise::Shl;
    case TaskKind::LeakyRelu: return Elementwise::LeakyRelu;
    case TaskKind::Abs: return Elementwise::Abs;
    case TaskKind::CountLeadingZeros: return Elementwise::Clz;
    default: return Pool::Max;
    }
}

/// Where one operand of ADD or SUB has a long multiplier, both gain some bits of fraction first.
std::array<Scaler, 2> operand_scalers_of(const SketchTask& task) {
    const Arithmetic& arithmetic = task.arithmetic;
    if (task.kind == TaskKind::LeakyRelu) {
        return {Scaler{}, Scaler{arithmetic.output_scale, rounding_of(arithmetic.rounding)}};
    }
    if (arithmetic.operand_scaling == OperandScaling::Both16) {
        return {Scaler{arithmetic.operand_scale}, Scaler{{arithmetic.second_multiplier, 0}}};
    }
    const int fraction = size_of(task.input().type) == 1 ? 20 : 15;
    const Scaler finer{arithmetic.operand_scale, rounding_of(arithmetic.operand_rounding),
                       fraction},
        coarser{{1U << (fraction - 1), 0}};
    return arithmetic.operand_scaling == OperandScaling::First32 ? std::array{finer, coarser}
                                                                 : std::array{coarser, finer};
}

std::array<Operand, 2> operands_of(const SketchTask& task, const Variant& variant) {
    using enum Operand::From;
    const Arithmetic& arithmetic = task.arithmetic;
    std::array operands{Operand{Input, 0, task.input().type, arithmetic.input_zero_point},
                        Operand{arithmetic.scalar        ? Scalar
                                : task.inputs.size() > 1 ? Input
                                                         : Nowhere,
                                arithmetic.scalar.value_or(1), task.inputs.back().type,
                                arithmetic.second_zero_point}};
    if (arithmetic.swapped) {
        std::swap(operands[0], operands[1]);
    }
    const std::array<Scaler, 2> scalers =
        variant.operand_scalers.value_or(operand_scalers_of(task));
    operands[0].scaler = scalers[0];
    operands[1].scaler = scalers[1];
    return operands;
}

Scaler output_scaler_of(SketchTask& task) {
    Arithmetic& arithmetic = task.arithmetic;
    Scaler scaler{task.kind == TaskKind::LeakyRelu ? Scale{} : arithmetic.output_scale,
                  rounding_of(arithmetic.rounding)};
    if (const auto divisor = static_cast<uint64_t>(divisor_of(scaler.scale)); divisor != 0) {
        return std::has_single_bit(divisor)
                   ? Scaler{{1, std::countr_zero(divisor)}, code::Rounding::Symmetric}
                   : Scaler{dividing_by(static_cast<int64_t>(divisor)), code::Rounding::Natural};
    }
    for (ChannelScale& channel : arithmetic.channels) { // If one divides, all do.
        if (const int64_t divisor = divisor_of(channel.scale); divisor != 0) {
            channel.scale = dividing_by(divisor);
            scaler.rounding = code::Rounding::Natural;
        }
    }
    return arithmetic.divides_by_count ? Scaler{{}, code::Rounding::Natural} : scaler;
}

/// The chip's tanh and sigmoid read their curve from a table of bases and slopes.
Bytes curve_table(Curve curve) {
    const auto height = [](int step) {
        return (ethos_u::decoded::curve_points()[std::min(std::abs(step), 255)] - 32768) *
               std::clamp(step, -1, 1);
    };
    std::vector<int64_t> halves{height(-256), curve == Curve::Sigmoid ? 1 : 0};
    for (int step = -255; step < 256; ++step) {
        halves.insert(halves.end(), {height(step), height(step + 1) - height(step)});
    }
    return pack_integers(DataType::Int16, halves);
}

Activation activation_of(const Arithmetic& arithmetic, DataType output) {
    if (arithmetic.curve != Curve::None) {
        return arithmetic.curve == Curve::Tanh ? Activation::Tanh : Activation::Sigmoid;
    }
    if (arithmetic.table.empty()) {
        return Activation::None;
    }
    if (output == DataType::Int32) {
        return arithmetic.table.size() == table_memory_bytes ? Activation::Int16ToInt32
                                                             : Activation::Int8ToInt32;
    }
    return output == DataType::Int16  ? Activation::Int16ToInt16
           : output == DataType::Int8 ? Activation::Int8ToInt8
                                      : Activation::UInt8ToUInt8;
}

/// Where several forms compute the same, takes the one that Vela's streams have.
void take_usual_form(Stage& stage, const SketchTask& task) {
    using enum Elementwise;
    if (stage.opcode.is(Pool::Max) && task.kernel == Kernel{} && size_of(task.input().type) <= 2) {
        stage.opcode = Pool::Sum;
    } else if (stage.opcode.is(And, Or, Xor, Div, Shl, Lsr) ||
               stage.opcode.is(code::Resize::Nearest)) {
        stage.scaler.rounding = code::Rounding::Double;
    } else if (stage.opcode.is(Pool::Min) && stage.scaler.scale.shift == 0) {
        stage.scaler.rounding = code::Rounding::Natural;
    }
}

Stage stage_of(SketchTask& task, const Variant& variant) {
    Arithmetic& arithmetic = task.arithmetic;
    const DataType type = task.output().type;
    Stage stage{variant.opcode.value_or(opcode_of(task)), operands_of(task, variant),
                output_scaler_of(task), type};
    stage.scaler.rounding = variant.rounding.value_or(stage.scaler.rounding);
    take_usual_form(stage, task);
    stage.activation = activation_of(arithmetic, type);
    if (size_of(type) <= 2 || !arithmetic.table.empty()) { // Words have no zero point and no clamp.
        stage.zero_point = arithmetic.output_zero_point;
        stage.clamp = stage.activation == Activation::Int16ToInt32 ? bounds_of(DataType::Int16)
                                                                   : clamp_of(type, arithmetic);
    }
    if (stage.opcode.is(code::Elementwise::Lsr)) { // Shifted by 0, a negative value is past it.
        stage.clamp.reset();
    }
    if (arithmetic.curve != Curve::None) {
        arithmetic.table = curve_table(arithmetic.curve);
    }
    return stage;
}

/// A pool can scale into words here, and needs no weights for it.
void drop_idle_weights(SketchTask& task) {
    Arithmetic& arithmetic = task.arithmetic;
    if (task.kind == TaskKind::Depthwise && task.kernel == Kernel{} &&
        std::ranges::count(arithmetic.weights->values, 1) == task.output().shape.c &&
        std::ranges::count(arithmetic.channels, ChannelScale{0, arithmetic.channels[0].scale}) ==
            task.output().shape.c) {
        task.kind = TaskKind::AveragePool;
        arithmetic.output_scale = arithmetic.channels[0].scale;
        arithmetic.wide_accumulator = false;
        arithmetic.weights = nullptr;
        arithmetic.channels.clear();
    }
}

} // namespace

void admit(const SketchTask& task) {
    const Arithmetic& arithmetic = task.arithmetic;
    const bool reads_wide = size_of(task.input().type) == 2;
    if ((reads_wide && (arithmetic.input_zero_point | arithmetic.second_zero_point) != 0) ||
        (size_of(task.output().type) == 2 &&
         bounds_of(DataType::Int8).clamp(arithmetic.output_zero_point) !=
             arithmetic.output_zero_point)) {
        throw Unmet{{"An int16 tensor has the zero point 0",
                     "Quantise the model with the standard 16x8 scheme"},
                    "it needs another"};
    }
    const auto is_long = [](int64_t bias) { return bias != static_cast<int32_t>(bias); };
    if (accumulator_bits_of(task) == 32 &&
        std::ranges::any_of(arithmetic.channels, is_long, &ChannelScale::bias)) {
        refuse_scale("a bias has more than 32 bits, and its layer's sums have no more");
    }
    if (const int64_t divisor = divisor_of(arithmetic.output_scale);
        reads_wide && divisor > max_wide_divisor &&
        !std::has_single_bit(static_cast<uint64_t>(divisor))) {
        refuse_size(fmt::format("it averages {} values of 16 bits, and a job at most {}", divisor,
                                max_wide_divisor));
    }
}

void spell_out_stages(Sketch& sketch, Abilities abilities) {
    std::map<const Weights*, WeightFormats> known; // An unrolled layer has them in every step.
    for (SketchTask& task : sketch.tasks) {
        if (!task.on_npu()) {
            continue;
        }
        drop_idle_weights(task);
        auto detail = std::make_shared<Detail>(detail_of(task.arithmetic));
        detail->accumulator_bits = accumulator_bits_of(task);
        detail->stages = {stage_of(task, *detail)};
        if (task.kind == TaskKind::Convolution) {
            const auto [at, is_new] = known.try_emplace(task.arithmetic.weights.get());
            at->second = is_new ? formats_of(*at->first) : at->second;
            detail->fast_bits = abilities.fast_weights ? at->second.fast_bits : 0;
            detail->may_be_sparse = abilities.sparse_weights && at->second.is_sparse;
        }
        task.arithmetic.extension = std::move(detail);
    }
}

} // namespace carina::ethos_u85
