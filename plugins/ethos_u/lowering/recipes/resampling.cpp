#include "ethos_u/lowering/recipes/resampling.hpp"

#include "ethos_u/lowering/building/tasks.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

#include <cmath>
#include <fmt/core.h>

namespace carina::ethos_u {
namespace {

constexpr int max_period = 256;

/// The fewest interleaved runs of evenly spaced sources.
int period_of(const std::vector<int>& sources) {
    for (size_t period = 1; period <= max_period; ++period) {
        size_t i = 2 * period;
        while (i < sources.size() &&
               sources[i] - sources[i - period] == sources[i - period] - sources[i - 2 * period]) {
            ++i;
        }
        if (i >= sources.size()) {
            return static_cast<int>(period);
        }
    }
    refuse_size(fmt::format("the pattern of a resize to {} repeats after more than {} pixels",
                            sources.size(), max_period));
}

} // namespace

View emit_enlargement(Builder& builder, View input, int factor) {
    for (; factor > 1; factor /= 2) {
        const Shape4 from = input.shape;
        const View doubled =
            builder.temporary(input.type, {from.n, 2 * from.h, 2 * from.w, from.c});
        emit_window(builder, TaskKind::AveragePool, {.upscale = Upscale::Nearest}, input, doubled,
                    {});
        input = doubled;
    }
    return input;
}

Strided resample(Builder& builder, const Strided& input, size_t axis,
                 const std::vector<int>& sources) {
    const int size = static_cast<int>(sources.size()), period = period_of(sources);
    const auto run = [&](int phase) {
        const int step = phase + period < size ? sources[phase + period] - sources[phase] : 1;
        return sliced(input, axis, sources[phase], divide_up(size - phase, period), step);
    };
    if (period == 1) {
        return run(0);
    }
    std::vector<int> shape = input.shape();
    shape[axis] = size;
    Strided result = builder.temporary_value(input.type, shape);
    for (int phase = 0; phase < period; ++phase) {
        emit_copy(builder, run(phase),
                  sliced(result, axis, phase, divide_up(size - phase, period), period));
    }
    return result;
}

std::vector<int> integer_sources(const Node& node, size_t axis, int nudge) {
    const auto [unit, step, offset] = node.op.integer.sampling[axis - 1];
    std::vector<int> sources;
    for (int64_t i = 0; i < node.output().shape[axis]; ++i) {
        sources.push_back(static_cast<int>(std::clamp<int64_t>((i * step + offset + nudge) / unit,
                                                               0, node.input().shape[axis] - 1)));
    }
    return sources;
}

std::vector<int> nearest_sources(const Node& node, size_t axis) {
    if (node.on_bare_integers()) {
        return integer_sources(node, axis, node.op.integer.sampling[axis - 1].unit / 2);
    }
    const int from = node.input().shape[axis], to = node.output().shape[axis];
    const Attributes& attributes = node.attributes();

    const int corner = attributes.align_corners && to > 1 ? 1 : 0;
    const float step = static_cast<float>(from - corner) / static_cast<float>(to - corner);
    std::vector<int> sources(to);
    for (int i = 0; i < to; ++i) {
        const float at =
            (static_cast<float>(i) + (attributes.half_pixel_centres ? 0.5F : 0)) * step;
        sources[i] =
            std::min(static_cast<int>(attributes.align_corners ? std::round(at) : at), from - 1);
    }
    return sources;
}

} // namespace carina::ethos_u
