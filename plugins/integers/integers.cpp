#include "integers/integers.hpp"

#include <algorithm>
#include <bit>

namespace carina::integers {
namespace {

using Kind = OperatorKind;

/// Halves go up.
int64_t shifted(int64_t value, int shift) {
    return (value + (int64_t{1} << shift) / 2) >> shift;
}

/// A table of 513 entries is interpolated, and gives 7 bits of fraction.
int64_t looked_up(const std::vector<int64_t>& table, int64_t value) {
    if (table.size() == 256) {
        return table[saturated(value, DataType::Int8) + 128];
    }
    const int index = (saturated(value, DataType::Int16) >> 7) + 256;
    return table[index] * 128 + (table[index + 1] - table[index]) * (value & 127);
}

/// `a` and `b` are within 32 bits. `bits` is the width of a's type.
int64_t combined(const IntegerSettings& settings, Kind kind, int bits, int64_t a, int64_t b) {
    const int amount = static_cast<int>(b & 31);
    switch (kind) {
    case Kind::IntegerAdd: return a + b;
    case Kind::IntegerSubtract: return a - b;
    case Kind::IntegerMultiply:
        return settings.shift == 0 ? static_cast<int32_t>(a * b)
                                   : shifted(a * b, std::min(settings.shift, 62));
    case Kind::IntegerDivide: return b == 0 ? 0 : a / b;
    case Kind::IntegerMinimum: return std::min(a, b);
    case Kind::IntegerMaximum: return std::max(a, b);
    case Kind::ShiftLeft: return static_cast<int32_t>(a << amount);
    case Kind::ShiftRight: return settings.rounds ? shifted(a, amount) : a >> amount;
    case Kind::ShiftRightLogical:
        return amount == 0 ? a : (a & ((int64_t{1} << bits) - 1)) >> amount;
    case Kind::BitwiseAnd: return a & b;
    case Kind::BitwiseOr: return a | b;
    case Kind::BitwiseXor: return a ^ b;
    case Kind::Equal: return a == b ? 1 : 0;
    case Kind::Greater: return a > b ? 1 : 0;
    case Kind::GreaterEqual: return a >= b ? 1 : 0;
    case Kind::IntegerAbs: return std::abs(a);
    case Kind::CountLeadingZeros: return std::countl_zero(static_cast<uint32_t>(a));
    default: return a;
    }
}

} // namespace

int saturated(int64_t value, DataType type) {
    const int bits = 8 * std::clamp(size_of(type), 1, 4);
    const bool is_unsigned = type == DataType::UInt8 || type == DataType::UInt16;
    const int64_t least = is_unsigned ? 0 : -(int64_t{1} << (bits - 1));
    return static_cast<int>(std::clamp(value, least, least + (int64_t{1} << bits) - 1));
}

int64_t rescaled(int64_t value, const IntegerRescale& rescale, size_t channel) {
    value -= rescale.zero_in;
    if (is_scaled(rescale)) {
        const size_t index = is_per_channel(rescale) ? channel : 0;
        const int shift = rescale.shifts[index];
        const int64_t nudge = !rescale.rounds_twice || shift <= 31 ? 0
                              : value < 0                          ? -(1 << 30)
                                                                   : 1 << 30;
        const __int128 product = static_cast<__int128>(value) * rescale.multipliers[index];
        constexpr __int128 limit = INT64_MAX / 2;
        value = static_cast<int64_t>(
            std::clamp((product + (int64_t{1} << shift) / 2 + nudge) >> shift, -limit, limit));
    }
    return value + rescale.zero_out;
}

Function function_of(const Graph& graph, const Operator& op) {
    const DataType type = graph.tensors[op.outputs[0]].type;
    const int bits = 8 * std::min(size_of(graph.tensors[op.inputs[0]].type), 4);
    return [=, kind = op.kind, settings = op.integer,
            table = op.kind == Kind::Table ? graph.tensors[op.inputs[1]].integers()
                                           : std::vector<int64_t>()](
               const std::array<int64_t, 3>& operands, size_t channel) {
        const auto operand = [&](size_t i) -> int64_t {
            return saturated(rescaled(operands[i], settings.operands[i]), DataType::Int32);
        };
        const int64_t value = kind == Kind::Rescale ? operands[0]
                              : kind == Kind::Table ? looked_up(table, operand(0))
                              : kind == Kind::Select
                                  ? (operand(0) != 0 ? operand(1) : operands[2])
                                  : combined(settings, kind, bits, operand(0), operand(1));
        const int64_t result = rescaled(value, settings.result, channel);
        return saturated(
            std::min<int64_t>(std::max<int64_t>(result, settings.clamp_min), settings.clamp_max),
            type);
    };
}

} // namespace carina::integers
