#include "ethos_u55_u65/simulator/kernels.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

#include <bit>

namespace carina::ethos_u::decoded {
namespace {

/// ADD and SUB bring their operands to one scale first. In the 32-bit modes both gain some bits of
/// fraction; one is then scaled, and the other halved.
int64_t scaled_operand(const KernelOperation& kernel, int64_t value, code::ScaleMode operand) {
    if (kernel.scale_mode == code::ScaleMode::Both16) {
        return value * (operand == code::ScaleMode::OperandA ? kernel.opa_scale.multiplier
                                                             : kernel.opb_scale);
    }
    const int fraction = kernel.ifm.element_bytes == 1 ? 20 : 15;
    if (kernel.scale_mode != operand) {
        return value << (fraction - 1);
    }
    return scale(value << fraction,
                 {kernel.opa_scale.multiplier, kernel.opa_scale.shift + fraction},
                 kernel.operand_rounding);
}

int shift_amount(int64_t amount, int limit) {
    if (amount < 0 || amount > limit) {
        throw Error(fmt::format("the result of a shift by {} is not known", amount));
    }
    return static_cast<int>(amount);
}

int64_t shift_left(int64_t value, int64_t amount) {
    const int64_t result = value << shift_amount(amount, 31);
    if (result < INT32_MIN || result > INT32_MAX) {
        throw Error(fmt::format("{} << {} overflows, and the result is not known", value, amount));
    }
    return result;
}

/// Calls `use` with the kernel's function of its operands A and B.
template <class Use> void with_function(const KernelOperation& kernel, Use use) {
    using code::ScaleMode;
    const bool ignores_multiplier =
        kernel.kind == TaskKind::Multiply && kernel.ifm.element_bytes == 4;
    const Scaling scaling{ignores_multiplier ? 1 : kernel.ofm_scale.multiplier,
                          kernel.ofm_scale.shift};
    const auto scaled = [&](int64_t value) { return scale(value, scaling, kernel.rounding); };
    const int64_t sign = kernel.kind == TaskKind::Subtract ? -1 : 1;
    switch (kernel.kind) {
    case TaskKind::Multiply: return use([&](int64_t a, int64_t b) { return scaled(a * b); });
    case TaskKind::Add:
    case TaskKind::Subtract:
        return use([&](int64_t a, int64_t b) {
            return scaled(scaled_operand(kernel, a, ScaleMode::OperandA) +
                          sign * scaled_operand(kernel, b, ScaleMode::OperandB));
        });
    case TaskKind::Minimum: return use([](int64_t a, int64_t b) { return std::min(a, b); });
    case TaskKind::Maximum: return use([](int64_t a, int64_t b) { return std::max(a, b); });
    case TaskKind::ShiftLeft: return use(shift_left);
    case TaskKind::ShiftRight:
        return use([&](int64_t a, int64_t b) {
            return scale(a, {1, shift_amount(b, 63)}, kernel.rounding);
        });
    case TaskKind::LeakyRelu: return use([&](int64_t a, int64_t) { return a < 0 ? scaled(a) : a; });
    case TaskKind::Abs: return use([&](int64_t a, int64_t) { return scaled(std::abs(a)); });
    default:
        return use([](int64_t a, int64_t) { return std::countl_zero(static_cast<uint32_t>(a)); });
    }
}

} // namespace

void combine(const KernelOperation& kernel, const Values<int32_t>& input,
             const Values<int32_t>& second, OutputStage& output) {
    const FeatureMap& ifm2 = kernel.ifm2;
    const size_t step = ifm2.depth == 1 ? 0 : 1;
    with_function(kernel, [&](auto function) {
        output.produce([&](int y, int x, std::span<int64_t> results) {
            const int32_t* first = input.pixel(y, x);
            const int32_t* other = second.pixel(ifm2.height == 1 ? 0 : y, ifm2.width == 1 ? 0 : x);
            for (size_t channel = 0; channel < results.size(); ++channel) {
                const int32_t a = first[channel], b = other[channel * step];
                results[channel] = function(kernel.swapped ? b : a, kernel.swapped ? a : b);
            }
        });
    });
}

} // namespace carina::ethos_u::decoded
