// The operators that work element by element.
#include "format_tosa/translation.hpp"
#include "integers/integers.hpp"

#include <carina/error.hpp>

#include <algorithm>

namespace carina::tosa {
namespace {

using Kind = OperatorKind;
using file::Code;

/// Those that are one kind with no settings. On 0 and 1, AND is the minimum and OR the maximum.
constexpr std::pair<Code, Kind> plain_kinds[] = {
    {Code::ADD, Kind::IntegerAdd},
    {Code::SUB, Kind::IntegerSubtract},
    {Code::INTDIV, Kind::IntegerDivide},
    {Code::MINIMUM, Kind::IntegerMinimum},
    {Code::MAXIMUM, Kind::IntegerMaximum},
    {Code::LOGICAL_AND, Kind::IntegerMinimum},
    {Code::LOGICAL_OR, Kind::IntegerMaximum},
    {Code::LOGICAL_RIGHT_SHIFT, Kind::ShiftRightLogical},
    {Code::BITWISE_AND, Kind::BitwiseAnd},
    {Code::BITWISE_OR, Kind::BitwiseOr},
    {Code::BITWISE_XOR, Kind::BitwiseXor},
    {Code::EQUAL, Kind::Equal},
    {Code::GREATER, Kind::Greater},
    {Code::GREATER_EQUAL, Kind::GreaterEqual},
    {Code::SELECT, Kind::Select},
    {Code::ABS, Kind::IntegerAbs},
    {Code::CLZ, Kind::CountLeadingZeros},
    {Code::TABLE, Kind::Table},
};

TensorId like_output(Translation& t, DataType type) {
    return t.temporary(type, t.shape(t.output()));
}

/// `value` - `input`.
void subtract_from(Translation& t, int value, TensorId input,
                   const IntegerSettings& settings = {}) {
    t.add(Kind::IntegerSubtract, {t.constant(t.type(input), {}, {value}), input}, t.output(),
          settings);
}

/// 1 where the two differ.
void differ(Translation& t, TensorId a, TensorId b) {
    subtract_from(t, 1, t.add(Kind::Equal, {a, b}, like_output(t, DataType::Int8)));
}

void negate(Translation& t) {
    IntegerSettings settings;
    settings.operands[1].zero_in = t.zero_point(1, t.type(t.input(0)));
    settings.result.zero_out = t.zero_point(2, t.type(t.output()));
    subtract_from(t, 0, t.input(0), settings);
}

void shift_left(Translation& t) {
    t.add(Kind::Cast,
          {t.add(Kind::ShiftLeft, {t.input(0), t.input(1)}, like_output(t, DataType::Int32))},
          t.output());
}

void cast(Translation& t) {
    const TensorId input = t.input(0);
    if (t.gives_boolean()) {
        differ(t, input, t.constant(t.type(input), {}, {0}));
    } else { // A narrower type takes the low bits.
        t.add(size_of(t.type(t.output())) > size_of(t.type(input)) ? Kind::Rescale : Kind::Cast,
              {input}, t.output());
    }
}

void clamp(Translation& t) {
    const DataType type = t.type(t.input(0));
    const auto bound = [&](const flatbuffers::Vector<uint8_t>* bytes) {
        if (bytes == nullptr || std::cmp_less(bytes->size(), size_of(type))) {
            throw Error("one of its bounds is missing");
        }
        const Tensor value{.type = type,
                           .data = Bytes({bytes->data(), bytes->data() + size_of(type)})};
        return integers::saturated(value.integers()[0], type);
    };
    const auto& stored = t.settings<file::Clamp>();
    const int least = bound(stored.least()), most = bound(stored.most());
    within(most, "its upper bound", least, INT32_MAX);
    t.add(Kind::Rescale, {t.input(0)}, t.output(), {.clamp_min = least, .clamp_max = most});
}

/// In its simplest form: one scale if all are equal, and none if that is 1.
IntegerRescale scales_of(const Translation& t, const file::Rescale& stored) {
    const Shape shape = t.shape(t.input(0));
    const size_t count = stored.per_channel() && !shape.empty() ? shape.back() : 1;
    const Integers multipliers = t.values(1, "multiplier", count),
                   shifts = t.values(2, "shift", count);
    IntegerRescale rescale;
    bool all_equal = true;
    for (size_t i = 0; i < count; ++i) {
        rescale.multipliers.push_back(
            static_cast<int32_t>(within(multipliers[i], "a multiplier", 0, INT32_MAX)));
        rescale.shifts.push_back(static_cast<int32_t>(within(shifts[i], "a shift", 2, 62)));
        all_equal = all_equal && multipliers[i] == multipliers[0] && shifts[i] == shifts[0];
    }
    // Inexact rounding may be anything between the other two; the reference model rounds once.
    rescale.rounds_twice = within(stored.rounding(), "the rounding mode", 1, 3) == 3 &&
                           stored.long_multipliers() && std::ranges::max(shifts) > 31;
    if (all_equal) {
        const bool is_one = multipliers[0] == int64_t{1} << shifts[0];
        rescale.multipliers.resize(is_one ? 0 : 1);
        rescale.shifts.resize(is_one ? 0 : 1);
    }
    return rescale;
}

int zero_point_of(const Translation& t, size_t index, DataType type, bool is_unsigned) {
    if (!is_unsigned) {
        return t.zero_point(index, type);
    }
    within(size_of(type), "the bytes of an unsigned element", 1, 2);
    return static_cast<int>(t.values(index, "zero point", 1)[0] &
                            (size_of(type) == 1 ? UINT8_MAX : UINT16_MAX));
}

/// Unsigned values lie in signed tensors. Bytes are cast to and from uint8, which costs nothing;
/// 16-bit values go through words.
void rescale(Translation& t) {
    const auto& stored = t.settings<file::Rescale>();
    TensorId input = t.input(0);
    const DataType from = t.type(input), to = t.type(t.output());
    IntegerSettings settings{.result = scales_of(t, stored)};
    settings.result.zero_in = zero_point_of(t, 3, from, stored.input_unsigned());
    settings.result.zero_out = zero_point_of(t, 4, to, stored.output_unsigned());
    if (stored.input_unsigned() && from == DataType::Int8) {
        input = t.add(Kind::Cast, {input}, like_output(t, DataType::UInt8));
    } else if (stored.input_unsigned()) { // Adding 2^15 and wrapping leaves the value less 2^15.
        const TensorId raised = t.add(Kind::Rescale, {input}, like_output(t, DataType::Int32),
                                      {.result = {.zero_out = 1 << 15}});
        input = t.add(Kind::Cast, {raised}, like_output(t, DataType::Int16));
        settings.result.zero_in -= 1 << 15;
    }
    if (!stored.output_unsigned()) {
        t.add(Kind::Rescale, {input}, t.output(), settings);
        return;
    }
    if (to == DataType::Int16) {
        settings.clamp_min = 0;
        settings.clamp_max = UINT16_MAX;
    }
    const TensorId result =
        like_output(t, to == DataType::Int8 ? DataType::UInt8 : DataType::Int32);
    t.add(Kind::Cast, {t.add(Kind::Rescale, {input}, result, settings)}, t.output());
}

} // namespace

bool translate_pointwise(Translation& t) {
    const auto* plain = std::ranges::find(plain_kinds, t.code(), &std::pair<Code, Kind>::first);
    if (plain != std::end(plain_kinds)) {
        const auto count = static_cast<int64_t>(
            plain->second == Kind::Table ? 2 : integers::operand_count(plain->second));
        within(std::ssize(t.inputs()), "the number of inputs", count, count);
        t.add(plain->second, t.inputs(), t.output());
        return true;
    }
    switch (t.code()) {
    case Code::MUL:
        t.add(Kind::IntegerMultiply, {t.input(0), t.input(1)}, t.output(),
              {.shift = static_cast<int>(within(t.values(2, "shift", 1)[0], "its shift", 0, 63))});
        break;
    case Code::ARITHMETIC_RIGHT_SHIFT:
        t.add(Kind::ShiftRight, {t.input(0), t.input(1)}, t.output(),
              {.rounds = t.settings<file::Shift>().rounds()});
        break;
    case Code::LOGICAL_LEFT_SHIFT: shift_left(t); break;
    case Code::LOGICAL_XOR: differ(t, t.input(0), t.input(1)); break;
    case Code::LOGICAL_NOT: subtract_from(t, 1, t.input(0)); break;
    case Code::BITWISE_NOT: subtract_from(t, -1, t.input(0)); break;
    case Code::NEGATE: negate(t); break;
    case Code::CAST: cast(t); break;
    case Code::CLAMP: clamp(t); break;
    case Code::RESCALE: rescale(t); break;
    default: return false;
    }
    return true;
}

} // namespace carina::tosa
