#include "ethos_u/lowering/recipes/wide_functions.hpp"

#include "ethos_u/lowering/building/tasks.hpp"
#include "ethos_u/lowering/numbers/interpolation.hpp"
#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

#include <fmt/core.h>

#include <cmath>

namespace carina::ethos_u {
namespace {

constexpr int largest_bound = 16; ///< A 4,096th of the range, and so far finer than an int8.
constexpr int pieces = 512, piece_width = 128;
constexpr Bounds halves = bounds_of(DataType::Int16);

/// y = x * clamp(x * slope + offset) * scale. A square has no clamp, and a hard swish has one.
struct Gate {
    Scale slope;
    int offset = 0;
    Bounds range = halves;
    Scale scale;

    [[nodiscard]] int operator()(int x) const {
        const int gate = range.clamp(apply_scale(x, slope) + offset);
        return halves.clamp(apply_scale(int64_t{x} * gate, scale));
    }
};

struct Fit {
    int bound = INT32_MAX;
    std::optional<Gate> gate;
    std::vector<int64_t> samples; ///< Without a gate; with none either, it is the identity.
};

template <class Form> int error_of(const Form& form, const std::vector<double>& values) {
    int largest = 0;
    for (int x = halves.min; x <= halves.max; ++x) {
        largest = std::max(largest, std::abs(form(x) - static_cast<int>(values[x - halves.min])));
    }
    return largest;
}

/// Each sample gives way by half the error at the middle of the pieces beside it.
Fit table_fit(const std::vector<double>& values) {
    const auto at = [&](int index) { return values[std::clamp(index, 0, int{UINT16_MAX})]; };
    const auto sag = [&](int piece) {
        const int first = std::clamp(piece, 0, pieces - 1) * piece_width;
        return (at(first) + at(first + piece_width)) / 2 - at(first + piece_width / 2);
    };
    Fit fit;
    for (int i = 0; i <= pieces; ++i) {
        const double beyond = i == pieces ? at(UINT16_MAX) - at(UINT16_MAX - 1) : 0;
        fit.samples.push_back(saturate(
            std::round(at(i * piece_width) + beyond - (sag(i - 1) + sag(i)) / 4), DataType::Int16));
        if (i > 0 && std::abs(fit.samples[i] - fit.samples[i - 1]) > INT16_MAX) {
            return {};
        }
    }
    fit.bound = error_of(
        [&](int x) {
            const int piece = (x - halves.min) / piece_width, part = (x - halves.min) % piece_width;
            const int64_t base = fit.samples[piece], slope = fit.samples[piece + 1] - base;
            return static_cast<int>(base + ((slope * part + piece_width / 2) >> 7));
        },
        values);
    return fit;
}

std::vector<Gate> gates_for(double input_scale, double output_scale) {
    constexpr int half = 1 << 14; // Of a hard swish's gate, which opens from -3 to 3.
    const double square = input_scale * input_scale / output_scale;
    const double slope = input_scale * half / 3, swish = input_scale / output_scale / (2 * half);
    std::vector<Gate> gates;
    if (square < 1) {
        gates.push_back({.scale = quantise_scale(square)});
    }
    if (slope < half && swish < 1) {
        gates.push_back({quantise_scale(slope), half, {0, INT16_MAX}, quantise_scale(swish)});
    }
    return gates;
}

Fit best_fit(const Node& node, const Dependence& function) {
    if (error_of([](int x) { return x; }, function.values) == 0) {
        return {0};
    }
    Fit best = table_fit(function.values);
    for (const Gate& gate :
         gates_for(scale_of(node.graph.tensors[function.root]), scale_of(node.output()))) {
        if (const int bound = error_of(gate, function.values); bound < best.bound) {
            best = {bound, gate};
        }
    }
    return best;
}

View opened(Builder& builder, const View& input, const Gate& gate) {
    if (gate.offset == 0) {
        return input;
    }
    Arithmetic line;
    line.output_scale = gate.slope;
    line.clamp_min = gate.range.min - gate.offset;
    line.clamp_max = gate.range.max - gate.offset;
    const View centred = builder.temporary(DataType::Int16, input.shape);
    emit_scalar(builder, TaskKind::Multiply, input, 1, centred, line);
    const View result = builder.temporary(DataType::Int16, input.shape);
    emit_scalar(builder, TaskKind::Add, centred, gate.offset, result, {});
    return result;
}

} // namespace

void require_close_fit(const Node& node, const Dependence& function,
                       const LoweringOptions& options) {
    const int bound = best_fit(node, function).bound;
    if (bound > largest_bound) {
        throw Unmet{
            {fmt::format("A table follows a function of an int16 to within {}", largest_bound),
             "Give this function an int8 input, for which a table is exact"},
            "it bends too sharply"};
    }
    if (bound > 0 && options.exact) {
        refuse_inexact(fmt::format("it would differ by up to {}", bound));
    }
}

void lower_wide_function(Builder& builder, const Node& node, const Dependence& function) {
    const Fit fit = best_fit(node, function);
    if (!fit.gate && fit.samples.empty()) {
        builder.define(node.output_id(), builder.value(function.root));
        return;
    }
    if (fit.bound > 0) {
        builder.approximate(fit.bound, "integers stand in for the float operators before it");
    }
    const Shape4 shape = pointwise_shape(node.output().shape);
    const View input = builder.read(function.root, shape);
    Arithmetic arithmetic;
    if (fit.gate) {
        const View gate = opened(builder, input, *fit.gate);
        arithmetic.output_scale = fit.gate->scale;
        emit_binary(builder, TaskKind::Multiply, input, gate,
                    builder.write(node.output_id(), shape), arithmetic);
    } else {
        arithmetic.table = interpolating_table(fit.samples);
        emit_unary(builder, TaskKind::AveragePool, input, builder.write(node.output_id(), shape),
                   arithmetic);
    }
}

} // namespace carina::ethos_u
