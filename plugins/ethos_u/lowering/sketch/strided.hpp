// Where a tensor's elements lie, for any rank: reshaping, slicing and transposing move no bytes.
#pragma once

#include <carina/workload.hpp>

namespace carina::ethos_u {

struct Axis {
    int size = 1;
    int64_t stride = 0; ///< In bytes; may be 0 or negative.

    bool operator==(const Axis&) const = default;
};

/// Counting through `axes`, the last one fastest, visits a tensor's elements in order. The axes
/// need not be the tensor's own: a transposed and then flattened tensor has more.
struct Strided {
    BufferId buffer{};
    DataType type = DataType::Int8;
    int64_t offset = 0;
    std::vector<Axis> axes;

    [[nodiscard]] int64_t elements() const;
    [[nodiscard]] std::vector<int> shape() const;
    bool operator==(const Strided&) const = default;
};

Strided dense_strided(BufferId buffer, DataType type, const std::vector<int>& shape);
Strided strided_of(const View& view);
/// The same elements over as few axes as can be.
Strided merged(Strided value);

/// For each axis of `shape`, the axes of `value` that make it up; nothing if they straddle two.
using Factors = std::vector<std::vector<Axis>>;
std::optional<Factors> factors_of(const Strided& value, const std::vector<int>& shape);
/// `value` with exactly the axes of `shape`, if strides can express that.
std::optional<Strided> reshaped(const Strided& value, const std::vector<int>& shape);
/// Gives both the same axes, keeping those of `b` if it can. False if there are none for both.
bool align(Strided& a, Strided& b);
/// The same as a task's input: channels adjacent, and the other strides positive.
std::optional<View> readable_view(const Strided& value, Shape4 shape);
/// `count` indices of one axis, from `first` on in steps of `step`, which may be 0 or negative.
Strided sliced(Strided value, size_t axis, int first, int count, int step = 1);

/// The product of the sizes from axis `first` to just before `end`.
int product(const std::vector<int>& shape, size_t first, size_t end);
/// Leading ones are added; beyond four axes, the leading ones are multiplied into n.
Shape4 shape4_of(const std::vector<int>& shape);
/// The same elements in another shape, of a view that is dense.
View dense_as(const View& view, Shape4 shape);
/// The view with y and x exchanged.
View transposed(View view);

} // namespace carina::ethos_u
