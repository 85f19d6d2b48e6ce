// Repeating and picking pixels, which both kinds of resize do.
#pragma once

#include "ethos_u/lowering/building/builder.hpp"

namespace carina::ethos_u {

/// Each pixel repeated `factor` times on both axes; `factor` is a power of two.
View emit_enlargement(Builder& builder, View input, int factor);

/// Along `axis`, index i of the result is index `sources[i]` of the input.
Strided resample(Builder& builder, const Strided& input, size_t axis,
                 const std::vector<int>& sources);

/// For each result of an `IntegerResize` along axis 1 or 2, the index of the input at or before its
/// place plus `nudge` parts of the unit, kept within the input.
std::vector<int> integer_sources(const Node& node, size_t axis, int nudge);

/// For each result of either format's nearest resize, the index that the reference kernel takes.
std::vector<int> nearest_sources(const Node& node, size_t axis);

} // namespace carina::ethos_u
