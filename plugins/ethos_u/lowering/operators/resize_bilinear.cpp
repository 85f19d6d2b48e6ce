// RESIZE_BILINEAR. Where the step between samples is a short binary fraction, the reference
// kernels' weights are exact and repeat, and the result is their sum rounded once. TOSA's
// RESIZE has whole weights at any factor, and leaves the rounding to its RESCALE.
#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/recipes/resampling.hpp"
#include "ethos_u/lowering/recipes/rescales.hpp"
#include "ethos_u/lowering/recipes/words.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

#include <fmt/core.h>

#include <bit>
#include <numeric>

namespace carina::ethos_u {
namespace {

constexpr int max_phases = 64; ///< Each is a task.

/// Along one axis, `period` results advance by `step` input pixels.
struct Sampling {
    int from = 1, to = 1;
    int period = 1, step = 1;
    bool half_pixel = false;
    int unit = 2,
        offset = 0; ///< The first result lies at `offset / unit`; `period` divides `unit`.
};

/// The results `first`, `first + period`, ... of an axis, which all weigh two neighbours alike.
struct Phase {
    int first = 0, count = 0;
    int source = 0; ///< The first result's first neighbour; -1 stands for the edge, repeated.
    std::vector<int> weights;
    int total = 1;
    bool leaves_input = false;
};

/// An axis of one pixel is left at that, to be broadcast afterwards.
Sampling sampling_of(const Node& node, size_t axis) {
    const int from = node.input().shape[axis], to = from == 1 ? 1 : node.output().shape[axis];
    const int corner = node.attributes().align_corners && to > 1 ? 1 : 0;
    const int common = std::gcd(from - corner, to - corner);
    const int period = (to - corner) / common, step = (from - corner) / common;
    const bool half_pixel = node.attributes().half_pixel_centres;
    return {from, to, period, step, half_pixel, 2 * period, half_pixel ? step - period : 0};
}

Sampling integer_sampling(const Node& node, size_t axis) {
    const auto [unit, step, offset] = node.op.integer.sampling[axis - 1];
    const int common = std::gcd(unit, step);
    return {node.input().shape[axis],
            node.output().shape[axis],
            unit / common,
            step / common,
            false,
            unit,
            offset};
}

Phase phase_of(const Sampling& s, int first) {
    const int unit = s.unit;
    const int place = first * s.step * (unit / s.period) + s.offset + unit;
    const int fraction = place % unit, common = std::gcd(fraction, unit);
    Phase phase{first,
                divide_up(s.to - first, s.period),
                place / unit - 1,
                {(unit - fraction) / common},
                unit / common};
    if (fraction != 0) {
        phase.weights.push_back(fraction / common);
    }
    const int last = phase.source + (phase.count - 1) * s.step + (fraction != 0 ? 1 : 0);
    phase.leaves_input = phase.source < 0 || last >= s.from;
    return phase;
}

/// The weights add up to `total`, and their sum goes through `stage`. Without one, it is a mean.
struct Weighing {
    int total = 0;
    std::optional<Arithmetic> stage;
};

void emit_phase(Builder& builder, const View& input, const View& output, Kernel kernel,
                const Phase& y, const Phase& x, const Weighing& weighing) {
    const int gain = weighing.stage ? weighing.total / (y.total * x.total) : 1;
    const Shape4 from = input.shape;
    Weights weights{from.c, static_cast<int>(y.weights.size()), static_cast<int>(x.weights.size())};
    for (int channel = 0; channel < from.c; ++channel) {
        for (const int row : y.weights) {
            for (const int column : x.weights) {
                weights.values.push_back(static_cast<int16_t>(row * column * gain));
            }
        }
    }
    kernel.height = weights.height;
    kernel.width = weights.width;
    kernel.pad_top = y.source < 0 ? 1 : 0;
    kernel.pad_left = x.source < 0 ? 1 : 0;
    kernel.repeats_edge = y.leaves_input || x.leaves_input;
    Arithmetic arithmetic = weighing.stage.value_or(Arithmetic());
    arithmetic.weights = std::make_shared<Weights>(std::move(weights));
    arithmetic.channels.assign(from.c,
                               {0, weighing.stage ? std::exchange(arithmetic.output_scale, {})
                                                  : dividing_scale(int64_t{y.total} * x.total)});
    const int top = std::max(y.source, 0), left = std::max(x.source, 0);
    emit_window(builder, TaskKind::Depthwise, kernel,
                sub_view(input, {0, top, left, 0}, {from.n, from.h - top, from.w - left, from.c}),
                output, arithmetic);
}

/// One depthwise convolution for each pair of phases, their results interleaved.
void interleave(Builder& builder, const View& input, const Sampling& rows, const Sampling& columns,
                const View& output, const Weighing& weighing = {}) {
    for (int row = 0; row < rows.period; ++row) {
        for (int column = 0; column < columns.period; ++column) {
            const Phase y = phase_of(rows, row), x = phase_of(columns, column);
            View part = sub_view(output, {0, row, column, 0},
                                 {output.shape.n, y.count, x.count, output.shape.c});
            part.stride_y *= rows.period;
            part.stride_x *= columns.period;
            const Kernel strides{.stride_y = y.count > 1 ? rows.step : 1,
                                 .stride_x = x.count > 1 ? columns.step : 1};
            emit_phase(builder, input, part, strides, y, x, weighing);
        }
    }
}

/// An average of `factor` x `factor` over the enlarged input has the bilinear weights.
void enlarge_and_average(Builder& builder, const View& input, int factor, const View& output) {
    Arithmetic arithmetic;
    arithmetic.divides_by_count = output.shape.h == input.shape.h * factor;
    if (!arithmetic.divides_by_count) {
        arithmetic.output_scale = dividing_scale(int64_t{factor} * factor);
    }
    emit_window(builder, TaskKind::AveragePool,
                {.height = factor, .width = factor, .upscale = Upscale::Nearest},
                emit_enlargement(builder, input, factor / 2), output, arithmetic);
}

/// Inserts midpoints again and again. Sums of 8-bit values stay exact in 16 bits for four rounds.
void refine(Builder& builder, const View& input, int factor, const View& output) {
    const int centre = bounds_of(input.type).min + 128;
    const int beyond = output.shape.h == input.shape.h * factor ? 1 : 0;
    Shape4 shape{input.shape.n, input.shape.h + beyond, input.shape.w + beyond, input.shape.c};
    View sums = builder.temporary(DataType::Int16, shape);
    Arithmetic widen;
    widen.input_zero_point = centre;
    emit_window(builder, TaskKind::AveragePool, {.repeats_edge = beyond != 0}, input, sums, widen);
    for (int reached = 2; reached <= factor; reached *= 2) {
        shape = reached == factor ? output.shape
                                  : Shape4{shape.n, 2 * shape.h - 1, 2 * shape.w - 1, shape.c};
        const View finer = builder.temporary(DataType::Int16, shape);
        emit_window(builder, TaskKind::AveragePool,
                    {.height = 2, .width = 2, .upscale = Upscale::Nearest}, sums, finer, {});
        sums = finer;
    }
    Arithmetic narrow;
    narrow.output_zero_point = centre;
    narrow.output_scale = dividing_scale(int64_t{factor} * factor);
    if (centre != 0) { // Stored uint8 values are positive, so their ties go up.
        narrow.rounding = Rounding::Natural;
        narrow.output_scale = {1, 2 * std::countr_zero(static_cast<unsigned>(factor))};
    }
    emit_unary(builder, TaskKind::AveragePool, sums, output, narrow);
}

/// The factor of both axes, if pools can enlarge by it; else 0.
int pooled_factor(const Sampling& rows, const Sampling& columns, DataType type) {
    const bool alike = !rows.half_pixel && rows.step == 1 && columns.step == 1 &&
                       rows.period == columns.period && rows.period > 1;
    return alike && rows.period <= (type == DataType::Int16 ? 8 : 16) ? rows.period : 0;
}

/// Whether an axis of one pixel is sampled at fractions that floating point cannot hold.
bool is_blurred(const Node& node, size_t axis) {
    return node.input().shape[axis] == 1 && !node.attributes().align_corners &&
           !std::has_single_bit(static_cast<unsigned>(node.output().shape[axis]));
}

void lower(Builder& builder, const Node& node) {
    const Sampling rows = sampling_of(node, 1), columns = sampling_of(node, 2);
    View result = builder.read(node.input_id());
    if (rows.from != rows.to || columns.from != columns.to) {
        if (result.type == DataType::UInt8 && (is_blurred(node, 1) || is_blurred(node, 2))) {
            builder.approximate(1, "the reference kernel's floating point breaks some ties");
        }
        const View input = result;
        result = builder.temporary(input.type, {input.shape.n, rows.to, columns.to, input.shape.c});
        const int factor = pooled_factor(rows, columns, input.type);
        if (!builder.dialect().upscales && rows.period * columns.period > max_phases) {
            refuse_size(fmt::format("it has {} phases", rows.period * columns.period));
        }
        if (factor == 0 || !builder.dialect().upscales) {
            interleave(builder, input, rows, columns, result);
        } else if (factor <= 4 || input.type == DataType::Int16) {
            enlarge_and_average(builder, input, factor, result);
        } else {
            refine(builder, input, factor, result);
        }
    }
    Strided value = strided_of(result);
    for (const size_t axis : {1, 2}) {
        if (node.input().shape[axis] == 1) {
            value = sliced(value, axis, 0, node.output().shape[axis], 0);
        }
    }
    builder.define(node.output_id(), value);
}

/// The largest weight along an axis, if `interleave` can take it: it may repeat one edge, once.
std::optional<int> largest_weight(const Sampling& s) {
    int largest = 0;
    for (int first = 0; first < s.period; ++first) {
        const Phase phase = phase_of(s, first);
        const int last =
            phase.source + (phase.count - 1) * s.step + static_cast<int>(phase.weights.size()) - 1;
        if (s.from == 1 || s.step > 3 || first >= s.to || last > s.from ||
            (phase.source < 0 && last == s.from) ||
            (phase.leaves_input && phase.weights.size() == 1)) {
            return std::nullopt;
        }
        largest = std::max(largest, std::ranges::max(phase.weights) * (s.unit / phase.total));
    }
    return largest;
}

/// Along one axis, for each result: its two neighbours, and their weights.
struct Blend {
    std::array<std::vector<int>, 2> sources;
    std::array<std::vector<int64_t>, 2> weights;
};

/// The neighbours times their weights, added up in words.
View blended(Builder& builder, const View& input, size_t axis, const Blend& blend) {
    const auto count = static_cast<int>(blend.sources[0].size());
    Words words(builder);
    const auto weighted = [&](size_t side) {
        const Strided picked = resample(builder, strided_of(input), axis, blend.sources[side]);
        const View neighbours = view_or_copy(builder, picked, shape4_of(picked.shape()));
        return words.multiply(neighbours,
                              builder.constant(input.type,
                                               axis == 1 ? Shape4{.h = count} : Shape4{.w = count},
                                               blend.weights[side]));
    };
    const View first = weighted(0);
    return words.add(first, weighted(1));
}

Blend integer_blend(const Node& node, size_t axis) {
    const auto [unit, step, offset] = node.op.integer.sampling[axis - 1];
    Blend blend{{integer_sources(node, axis, 0), integer_sources(node, axis, unit)}};
    for (int64_t i = 0; i < node.output().shape[axis]; ++i) {
        const int64_t fraction = (i * step + offset + unit) % unit;
        blend.weights[0].push_back(unit - fraction);
        blend.weights[1].push_back(fraction);
    }
    return blend;
}

constexpr int place_bits = 10; ///< Of fraction, in the int8 reference kernel's places and weights.

/// Its weights have one bit more, so that the result's two roundings act as one.
Blend reference_blend(const Node& node, size_t axis) {
    constexpr int64_t unit = 1 << place_bits;
    const int from = node.input().shape[axis], to = node.output().shape[axis];
    const int corner = node.attributes().align_corners && to > 1 ? 1 : 0;
    const int64_t step = (unit * (from - corner) + (to - corner) / 2) / (to - corner);
    Blend blend;
    for (int64_t i = 0; i < to; ++i) {
        const int64_t place = std::max<int64_t>(
            i * step + (node.attributes().half_pixel_centres ? step / 2 - unit / 2 : 0), 0);
        if (place / unit >= from) {
            refuse_size("the reference kernel's rounded step leads it past the end of the input");
        }
        blend.sources[0].push_back(static_cast<int>(place / unit));
        blend.sources[1].push_back(std::min(static_cast<int>(place / unit) + 1, from - 1));
        blend.weights[0].push_back(2 * (unit - place % unit));
        blend.weights[1].push_back(2 * (place % unit));
    }
    return blend;
}

void lower_any_factor(Builder& builder, const Node& node) {
    const View halves = rescaled(builder, builder.read(node.input_id()), {}, DataType::Int16);
    const View wide = blended(builder, halves, 2, reference_blend(node, 2));
    Words(builder).rescale(blended(builder, wide, 1, reference_blend(node, 1)),
                           {1 << 30, 30 + 2 * (place_bits + 1)}, builder.write(node.output_id()),
                           {});
}

void lower_integers(Builder& builder, const Node& node) {
    const Sampling rows = integer_sampling(node, 1), columns = integer_sampling(node, 2);
    const View input = builder.read(node.input_id());
    const std::optional<int> y = largest_weight(rows), x = largest_weight(columns);
    if (y && x && *y * *x <= UINT8_MAX && rows.period * columns.period <= max_phases) {
        interleave(builder, input, rows, columns, builder.write(node.output_id()),
                   {rows.unit * columns.unit, output_stage(node.op.integer)});
        return;
    }
    const View wide =
        blended(builder, rescaled(builder, input, {}, DataType::Int16), 2, integer_blend(node, 2));
    finish(builder, node, blended(builder, wide, 1, integer_blend(node, 1)));
}

Breach check_units(const Node& node) {
    const int total = node.op.integer.sampling[0].unit * node.op.integer.sampling[1].unit;
    return node.input().type == DataType::Int8 || total <= 65536 ? ""
                                                                 : fmt::format("it is {}", total);
}

Breach check_factors(const Node& node) {
    const Sampling rows = sampling_of(node, 1), columns = sampling_of(node, 2);
    const auto exact = [](const Sampling& s) {
        return std::has_single_bit(static_cast<unsigned>(s.period)) && s.period <= 16;
    };
    const auto strides = [](const Sampling& s) { return s.step <= 3; };
    const bool shrinks = rows.period == 1 && columns.period == 1;
    const bool few = rows.period * int64_t{columns.period} <= max_phases &&
                     (shrinks || (strides(rows) && strides(columns)));
    if (exact(rows) && exact(columns) &&
        (few || pooled_factor(rows, columns, node.input().type) != 0)) {
        return "";
    }
    return fmt::format("the factors are {}/{} and {}/{}", rows.period, rows.step, columns.period,
                       columns.step);
}

Breach check_centres(const Node& node) {
    return node.attributes().align_corners && node.attributes().half_pixel_centres ? "both are set"
                                                                                   : "";
}

} // namespace

void add_resize_bilinear(Rules& all) {
    all.push_back(
        {.operators = "RESIZE_BILINEAR",
         .kinds = {OperatorKind::ResizeBilinear},
         .method =
             "Average pools over the hardware's upscaling; with half-pixel centres or unequal "
             "factors, interleaved depthwise convolutions.",
         .deviation =
             "uint8 may differ by 1 if one axis is interpolated while the other grows from "
             "one pixel by a factor that is no power of two.",
         .constraints =
             {same_type({0}, quantised_types()),
              constant_integers(1, "The new size"),
              {"Only one of align_corners and half_pixel_centers is set", "Clear one of them",
               check_centres},
              {"Each factor is 1, 2, 4, 8 or 16 over 1, 2 or 3, and the numerators' "
               "product is at most 64. Also taken are any whole reduction, and 16 on "
               "both axes for 8 bits without half_pixel_centers",
               "Resize by a power of two, resize an int8 tensor, or use RESIZE_NEAREST_NEIGHBOR",
               check_factors}},
         .lower = lower});
    Rule any = all.back();
    any.operators = "RESIZE_BILINEAR (int8, any factor)";
    any.method = "Where nothing quicker applies, the neighbours are copied and weighted on int32, "
                 "one axis after the other.";
    any.deviation.clear();
    any.applies = [](const Node& node) {
        return node.input().type == DataType::Int8 && node.input().shape.size() == 4 &&
               node.output().shape.size() == 4 && !check_factors(node).empty();
    };
    any.constraints.pop_back();
    any.lower = lower_any_factor;
    any.since = 3;
    all.insert(all.end() - 1, std::move(any));
    all.push_back(
        {.operators = "TOSA: RESIZE (bilinear)",
         .kinds = {OperatorKind::IntegerResize},
         .method = "Interleaved depthwise convolutions for small factors. Otherwise the neighbours "
                   "are copied and weighted, one axis after the other, on int32.",
         .applies = [](const Node& node) { return node.op.integer.bilinear; },
         .constraints = integer_constraints({0}, {DataType::Int8, DataType::Int16}),
         .lower = lower_integers});
    all.back().constraints.push_back(
        {"For int16, the product of the two scales' numerators is at most 65536",
         "Resize by a simpler factor", check_units});
}

} // namespace carina::ethos_u
