#include "ethos_u/lowering/recipes/exponentials.hpp"

#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

#include <fmt/core.h>
#include <gemmlowp/fixedpoint/fixedpoint.h>

#include <algorithm>

namespace carina::ethos_u {

DistanceTable scaled_distances(const Tensor& input, float beta) {
    constexpr int fraction_bits = 26;
    const double step = double{beta} * scale_of(input) * (1 << fraction_bits);
    if (!(step > 1)) {
        refuse_scale(fmt::format("beta times the input's scale is {}", beta * scale_of(input)));
    }
    // From a step of 16 on, all but the maximum comes to nothing.
    const Scale scale = quantise_scale(std::min<double>(step, (1 << 30) - 1));
    const int64_t farthest = (int64_t{31} << fraction_bits) >> (31 - scale.shift);
    DistanceTable table;
    for (int distance = 255; distance >= 0; --distance) {
        table.push_back(distance > farthest ? INT32_MIN : apply_scale(-distance, scale));
    }
    return table;
}

DistanceTable exponentials_of(DistanceTable distances) {
    for (int64_t& entry : distances) {
        const auto fixed = gemmlowp::FixedPoint<int32_t, 5>::FromRaw(static_cast<int32_t>(entry));
        entry = entry == INT32_MIN ? 0 : gemmlowp::exp_on_negative_values(fixed).raw();
    }
    return distances;
}

int64_t summand_of(int64_t exponential) {
    return apply_scale(exponential, {1, summand_shift}, Rounding::Natural);
}

Shape4 softmax_shape(const Tensor& tensor) {
    const Shape4 shape = shape4_of(tensor.shape);
    const int pixels = shape.n * shape.h * shape.w;
    constexpr int short_row = 2048;
    if (int64_t{shape.w} * shape.c <= short_row) {
        return {1, shape.n * shape.h, shape.w, shape.c};
    }
    int width = std::max(short_row / 4 / shape.c, 2);
    while (pixels % width != 0) {
        --width;
    }
    return {1, pixels / width, width, shape.c};
}

View emit_lookup(Builder& builder, const View& input, const View& maxima,
                 const DistanceTable& table) {
    Arithmetic arithmetic;
    arithmetic.output_zero_point = INT8_MAX;
    arithmetic.table = pack_integers(DataType::Int32, table);
    const View words = builder.temporary(DataType::Int32, input.shape);
    emit_binary(builder, TaskKind::Subtract, input, maxima, words, arithmetic);
    return words;
}

} // namespace carina::ethos_u
