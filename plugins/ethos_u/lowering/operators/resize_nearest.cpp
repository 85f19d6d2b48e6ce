// RESIZE_NEAREST_NEIGHBOR. It works out which source pixel each result takes, as the reference
// kernel does, and then looks for the cheapest way to copy in that pattern.
#include "ethos_u/lowering/building/tasks.hpp"
#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/recipes/resampling.hpp"
#include "ethos_u/lowering/recipes/rescales.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

#include <algorithm>
namespace carina::ethos_u {
namespace {

/// Whether the sources are those of an enlargement by `factor`, from its pixel `skip` on.
bool enlarges(const std::vector<int>& sources, int factor, int skip) {
    for (size_t i = 0; i < sources.size(); ++i) {
        if (sources[i] != (static_cast<int>(i) + skip) / factor) {
            return false;
        }
    }
    return sources.back() > 0;
}

Strided resized(Builder& builder, const Node& node) {
    const std::vector<int>& from = node.input().shape;
    const std::vector<int>& to = node.output().shape;
    const std::vector<int> rows = nearest_sources(node, 1);
    const std::vector<int> columns = nearest_sources(node, 2);
    for (int factor = 2; factor <= to[1] && builder.dialect().upscales; factor *= 2) {
        const int skip = node.attributes().align_corners ? factor / 2 : 0;
        if (enlarges(rows, factor, skip) && enlarges(columns, factor, skip)) {
            const View large = emit_enlargement(builder, builder.read(node.input_id()), factor);
            return strided_of(sub_view(large, {0, skip, skip, 0}, shape4_of(to)));
        }
    }
    const Strided wide = resample(builder, builder.value(node.input_id(), from), 2, columns);
    return resample(builder, wide, 1, rows);
}

void lower(Builder& builder, const Node& node) {
    const Strided value = resized(builder, node);
    if (integers::has_clamp(node.op.integer) || !integers::is_identity(node.op.integer.result)) {
        finish(builder, node, view_or_copy(builder, value, shape4_of(node.output().shape)));
    } else {
        builder.define(node.output_id(), value);
    }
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
    all.push_back({.operators = "TOSA: RESIZE (nearest)",
                   .kinds = {OperatorKind::IntegerResize},
                   .method = "As RESIZE_NEAREST_NEIGHBOR.",
                   .applies = [](const Node& node) { return !node.op.integer.bilinear; },
                   .constraints = {same_type({0}, {DataType::Int8, DataType::Int16})},
                   .lower = lower});
}

} // namespace carina::ethos_u
