// Borders of one value: writing them, and seeing through them.
#pragma once

#include "ethos_u/lowering/building/builder.hpp"

namespace carina::ethos_u {

struct Padding {
    TensorId source{};
    std::vector<int> before, after; ///< For each axis.
    int64_t fill = 0;               ///< A stored value.

    [[nodiscard]] bool pads(size_t axis) const { return before[axis] + after[axis] > 0; }
};

/// Of a PAD, PADV2 or MIRROR_PAD.
Padding padding_of(const Node& node);
/// Set if a PAD or PADV2 on the NPU made the tensor.
std::optional<Padding> padding_of(const Builder& builder, TensorId tensor);
/// Writes the source and its border to `to`, which has the padded shape.
void emit_padded(Builder& builder, const Padding& padding, Strided to);

} // namespace carina::ethos_u
