#include "ethos_u/lowering/recipes/words.hpp"

#include <algorithm>

namespace carina::ethos_u {

Arithmetic shifting_by(int shift) {
    Arithmetic arithmetic;
    arithmetic.rounding = Rounding::Natural;
    arithmetic.output_scale = {1, shift};
    return arithmetic;
}

View Words::constant(int64_t value) {
    return builder_.constant(DataType::Int32, {}, std::vector{value});
}

View Words::clamp(const View& a, int64_t least, int64_t most) {
    return binary(TaskKind::Minimum, binary(TaskKind::Maximum, a, constant(least)), constant(most));
}

View Words::binary(TaskKind kind, const View& a, const View& b, int shift) {
    const Shape4 shape{std::max(a.shape.n, b.shape.n), std::max(a.shape.h, b.shape.h),
                       std::max(a.shape.w, b.shape.w), std::max(a.shape.c, b.shape.c)};
    const View result = builder_.temporary(DataType::Int32, shape);
    emit_binary(builder_, kind, a, b, result, shifting_by(shift));
    return result;
}

View Words::add(const View& a, const View& b, int shift) {
    return binary(TaskKind::Add, a, b, shift);
}

View Words::subtract(const View& a, const View& b) {
    return binary(TaskKind::Subtract, a, b, 0);
}

View Words::multiply(const View& a, const View& b, int shift) {
    return binary(TaskKind::Multiply, a, b, shift);
}

// With a = 2^16 ah + al and al taken as signed, ah is a / 2^16 rounded. The product's low half is
// that of al bl, and its high half is the sum of that product's high half, ah bl and al bh.
View Words::wrapping_multiply(const View& a, const View& b) {
    const auto half_in = [](const View& words, int index) {
        Strided halves = strided_of(words);
        halves.type = DataType::Int16;
        halves.offset += int64_t{index} * size_of(DataType::Int16);
        return halves;
    };
    const auto half = [&](const View& words, int index = 0) {
        return view_or_copy(builder_, half_in(words, index), words.shape);
    };
    const View a_low = half(a), b_low = half(b);
    const View low = multiply(a_low, b_low);
    const View first = half(multiply(half(add(a, constant(0), 16)), b_low));
    const View second = half(multiply(half(add(b, constant(0), 16)), a_low));
    const View high = add(half(add(first, second)), half(low, 1));
    const View result = builder_.temporary(DataType::Int32, low.shape);
    emit_copy(builder_, half_in(low, 0), half_in(result, 0));
    emit_copy(builder_, half_in(high, 0), half_in(result, 1));
    return result;
}

View Words::doubled(const View& a) {
    if (builder_.dialect().saturates_words) {
        return add(a, a);
    }
    const View most = binary(TaskKind::Minimum, a, constant(1 << 30));
    return add(most, binary(TaskKind::Minimum, a, constant((1 << 30) - 1)));
}

View Words::leading_zeros(const View& a) {
    const View result = builder_.temporary(DataType::Int32, a.shape);
    emit_unary(builder_, TaskKind::CountLeadingZeros, a, result, shifting_by(0));
    return result;
}

View Words::power_of_two(const View& exponent) {
    const View one = constant(1);
    const View result = builder_.temporary(DataType::Int32, exponent.shape);
    emit_binary(builder_, TaskKind::ShiftLeft, one, exponent, result, shifting_by(0));
    return result;
}

View Words::reciprocal(const View& d) {
    // With 29 fraction bits: the first guess 48/17 - 32/17 d, and 1. One buffer is one transfer.
    const View all = builder_.constant(DataType::Int32, {.c = 4},
                                       std::vector<int64_t>{1515870810, -1010580540, 1 << 29, 4});
    const auto word = [&](int index) { return sub_view(all, {0, 0, 0, index}, {}); };
    const View intercept = word(0), slope = word(1), one = word(2), four = word(3);
    View x = add(times(d, slope), intercept);
    for (int step = 0; step < 3; ++step) {
        x = add(multiply(times(subtract(one, times(d, x)), x), four), x);
    }
    return x;
}

void Words::rescale(const View& a, Scale scale, const View& output, Arithmetic arithmetic) {
    // With 32-bit operands the output stage has no multiplier, so that is the second operand.
    arithmetic.input_zero_point = arithmetic.second_zero_point = 0;
    arithmetic.output_scale = {1, scale.shift};
    emit_binary(builder_, TaskKind::Multiply, a, constant(scale.multiplier), output,
                std::move(arithmetic));
}

} // namespace carina::ethos_u
