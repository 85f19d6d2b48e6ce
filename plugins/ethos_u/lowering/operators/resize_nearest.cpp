// RESIZE_NEAREST_NEIGHBOR. It works out which source pixel each result takes, as the reference
// kernel does, and then looks for the cheapest way to copy in that pattern.
#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/recipes/upscaling.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace carina::ethos_u {
namespace {

constexpr int max_period = 256;

std::vector<int> sources_of(int from, int to, const Attributes& attributes) {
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

/// Whether the sources are those of an enlargement by `factor`, from its pixel `skip` on.
bool enlarges(const std::vector<int>& sources, int factor, int skip) {
    for (size_t i = 0; i < sources.size(); ++i) {
        if (sources[i] != (static_cast<int>(i) + skip) / factor) {
            return false;
        }
    }
    return sources.back() > 0;
}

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

void lower(Builder& builder, const Node& node) {
    const std::vector<int>& from = node.input().shape;
    const std::vector<int>& to = node.output().shape;
    const std::vector<int> rows = sources_of(from[1], to[1], node.attributes());
    const std::vector<int> columns = sources_of(from[2], to[2], node.attributes());
    for (int factor = 2; factor <= to[1]; factor *= 2) {
        const int skip = node.attributes().align_corners ? factor / 2 : 0;
        if (enlarges(rows, factor, skip) && enlarges(columns, factor, skip)) {
            const View large = emit_enlargement(builder, builder.read(node.input_id()), factor);
            builder.define(node.output_id(),
                           strided_of(sub_view(large, {0, skip, skip, 0}, shape4_of(to))));
            return;
        }
    }
    const Strided wide = resample(builder, builder.value(node.input_id(), from), 2, columns);
    builder.define(node.output_id(), resample(builder, wide, 1, rows));
}

} // namespace

void add_resize_nearest(Rules& all) {
    all.push_back(
        {.operators = "RESIZE_NEAREST_NEIGHBOR",
         .kinds = {OperatorKind::ResizeNearest},
         .method = "The hardware's upscaling for a power of two. Any other factor, whole "
                   "or not, is interleaved copies, one axis after the other.",
         .constraints = {same_type({0}, quantised_types()), constant_integers(1, "The new size")},
         .lower = lower});
}

} // namespace carina::ethos_u
