#include "ethos_u85/simulator/output_stage.hpp"

#include "ethos_u/instruments/curves.hpp"
#include "ethos_u/instruments/window.hpp"

namespace carina::ethos_u85::decoded {
namespace {

using code::Activation, code::Elementwise;

/// Tanh and sigmoid are known only with the table that holds the chip's own curve.
void require_curve(const uint8_t* table) {
    const auto height = [](int step) {
        return (curve_points()[std::min(std::abs(step), 255)] - 32768) * (step < 0   ? -1
                                                                          : step > 0 ? 1
                                                                                     : 0);
    };
    for (int step = -256; step < 256; ++step) {
        const auto [base, slope] = entry_at<std::array<int16_t, 2>>(table, step + 256);
        if (base != height(step) || (step > -256 && slope != height(step + 1) - height(step))) {
            throw Error(
                "the table for tanh or sigmoid holds another curve, and the result is not known");
        }
    }
}

int64_t looked_up(Activation function, const uint8_t* table, int index) {
    switch (function) {
    case Activation::UInt8ToUInt8: return entry_at<uint8_t>(table, index);
    case Activation::Int8ToInt8: return entry_at<int8_t>(table, index + 128);
    case Activation::Int8ToInt16: return entry_at<int16_t>(table, index + 128);
    case Activation::Int8ToInt32: return entry_at<int32_t>(table, index + 128);
    case Activation::Int16ToInt16: return interpolate_table(table, index);
    default: return interpolate_finely(table, index);
    }
}

/// The global scale, as far as the operation heeds it.
Scaling global_scaling(const KernelOperation& kernel) {
    const Scaling scaling = kernel.ofm.scaler;
    if (kernel.opcode.is(code::Pool::Average)) {
        return {};
    }
    return kernel.opcode.is(Elementwise::Mul) && kernel.ifm.element_bytes == 4
               ? Scaling{1, scaling.shift}
               : scaling;
}

} // namespace

void finish_results(const KernelOperation& kernel, std::span<const ChannelRecord> channels,
                    const CallMemory& memory, std::span<int64_t> results) {
    const uint8_t* table = memory.table(kernel.table_slots().begin);
    if (kernel.has_curve()) {
        require_curve(table);
    }
    const FeatureMap type = kernel.clamped_type();
    const Scaling global = global_scaling(kernel);
    const Scaler& mode = kernel.ofm.scaler;
    size_t channel = 0;
    for (int64_t& value : results) {
        Wide result =
            channels.empty()
                ? scale(value, global, mode)
                : scale(accumulated(kernel.accumulator_bits, value + channels[channel].bias),
                        channels[channel].scaling, mode);
        channel = channel + 1 == channels.size() ? 0 : channel + 1;
        if (kernel.has_curve()) {
            const auto argument =
                static_cast<int64_t>(std::clamp<Wide>(result, INT32_MIN, INT32_MAX));
            value =
                kernel.activation == Activation::Tanh ? tanh_of(argument) : sigmoid_of(argument);
            continue;
        }
        result += kernel.ofm.zero_point;
        value =
            kernel.clamps
                ? static_cast<int64_t>(std::clamp<Wide>(result, kernel.clamp_min, kernel.clamp_max))
                : low_bits(result, type);
        if (kernel.activation != Activation::None) {
            value = looked_up(kernel.activation, table, static_cast<int>(value));
        }
    }
}

} // namespace carina::ethos_u85::decoded
