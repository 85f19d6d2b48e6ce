#include "ethos_u85/simulator/kernels.hpp"
#include "ethos_u85/simulator/output_stage.hpp"

#include <fmt/format.h>

#include <bit>

namespace carina::ethos_u85::decoded {
namespace {

using enum code::Elementwise;

int64_t scaled(int64_t value, const Scaler& scaler) {
    const Wide result = scaler.is_one() && scaler.shift + scaler.double_offset <= 31
                            ? value
                            : scale(value, scaler, scaler);
    if (result < INT32_MIN || result > INT32_MAX) {
        throw Error("a scaled operand overflows 32 bits, and the result is not known");
    }
    return static_cast<int64_t>(result);
}

int shift_amount(int64_t amount, int limit) {
    if (amount < 0 || amount > limit) {
        throw Error(fmt::format("the result of a shift by {} is not known", amount));
    }
    return static_cast<int>(amount);
}

int64_t quotient(int64_t dividend, int64_t divisor) {
    if (divisor == 0) {
        throw Error("the result of a division by zero is not known");
    }
    return dividend / divisor;
}

int64_t shifted_right(int64_t value, int amount, const Scaler& mode) {
    if (mode.rounding == code::Rounding::Double && amount > 31 - mode.double_offset) {
        throw Error(
            fmt::format("the result of a shift by {} with double rounding is not known", amount));
    }
    return static_cast<int64_t>(scale(value, {1, amount}, mode));
}

int64_t result_of(const KernelOperation& kernel, int64_t first, int64_t second) {
    const auto mode = static_cast<code::Elementwise>(kernel.opcode.mode);
    const int64_t a =
        scaled(first, mode == LeakyRelu && first < 0 ? kernel.ifm2.scaler : kernel.ifm.scaler);
    const int64_t b = kernel.ifm2.exists() ? scaled(second, kernel.ifm2.scaler) : 0;
    const int bits = kernel.ifm.bits();
    switch (mode) {
    case Mul: return a * b;
    case Add: return a + b;
    case Sub: return a - b;
    case Min: return std::min(a, b);
    case Max: return std::max(a, b);
    case LeakyRelu: return a;
    case Abs: return std::abs(a);
    case Clz: return std::countl_zero(static_cast<uint32_t>(a));
    case Shr: return shifted_right(a, shift_amount(b, 63), kernel.ofm.scaler);
    case Shl: return a << shift_amount(b, bits - 1);
    case Lsr: return (a & ((int64_t{1} << bits) - 1)) >> shift_amount(b, bits - 1);
    case Div: return quotient(a, b);
    case Equal: return a == b ? -1 : 0;
    case NotEqual: return a != b ? -1 : 0;
    case GreaterEqual: return a >= b ? -1 : 0;
    case Greater: return a > b ? -1 : 0;
    case And: return a & b;
    case Or: return a | b;
    case Xor: return a ^ b;
    case Not: return ~a;
    case AndNot: break;
    }
    return a & ~b;
}

} // namespace

void combine(const KernelOperation& kernel, const Values<int32_t>& first,
             const Values<int32_t>& second, std::span<int64_t> results) {
    for_each_pixel(kernel.size, results, [&](int y, int x, std::span<int64_t> pixel) {
        const auto under = [&](const Values<int32_t>& values, const Operand& operand) {
            return values.pixel(operand.height == 1 ? 0 : y, operand.width == 1 ? 0 : x);
        };
        const int32_t *a = under(first, kernel.ifm), *b = under(second, kernel.ifm2);
        for (size_t channel = 0; channel < pixel.size(); ++channel) {
            pixel[channel] = result_of(kernel, a[first.depth == 1 ? 0 : channel],
                                       b[second.depth == 1 ? 0 : channel]);
        }
    });
}

} // namespace carina::ethos_u85::decoded
