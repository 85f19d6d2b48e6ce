#include "ethos_u/lowering/sketch/strided.hpp"

#include <algorithm>

namespace carina::ethos_u {
namespace {

/// The coarsest shape that refines the axes of both, if their boundaries divide one another.
std::optional<std::vector<int>> common_shape(const Strided& a, const Strided& b) {
    std::vector<int64_t> cuts{1};
    for (const Strided* value : {&a, &b}) {
        int64_t count = 1;
        for (const Axis& axis : value->axes) {
            cuts.push_back(count *= axis.size);
        }
    }
    std::ranges::sort(cuts);
    std::vector<int> shape;
    for (size_t i = 1; i < cuts.size(); ++i) {
        if (cuts[i] % cuts[i - 1] != 0) {
            return std::nullopt;
        }
        if (cuts[i] != cuts[i - 1]) {
            shape.push_back(static_cast<int>(cuts[i] / cuts[i - 1]));
        }
    }
    return shape;
}

} // namespace

int64_t Strided::elements() const {
    return product(shape(), 0, axes.size());
}

std::vector<int> Strided::shape() const {
    std::vector<int> sizes;
    for (const Axis& axis : axes) {
        sizes.push_back(axis.size);
    }
    return sizes;
}

Strided dense_strided(BufferId buffer, DataType type, const std::vector<int>& shape) {
    Strided value{buffer, type, 0, std::vector<Axis>(shape.size())};
    int64_t stride = size_of(type);
    for (size_t i = shape.size(); i-- > 0;) {
        value.axes[i] = {shape[i], stride};
        stride *= shape[i];
    }
    return value;
}

Strided strided_of(const View& view) {
    return {view.buffer,
            view.type,
            view.offset,
            {{view.shape.n, view.stride_n},
             {view.shape.h, view.stride_y},
             {view.shape.w, view.stride_x},
             {view.shape.c, size_of(view.type)}}};
}

Strided merged(Strided value) {
    size_t count = 0;
    for (const Axis axis : value.axes) {
        if (axis.size == 1) {
            continue;
        }
        if (count > 0 && value.axes[count - 1].stride == axis.stride * axis.size) {
            value.axes[count - 1] = {value.axes[count - 1].size * axis.size, axis.stride};
        } else {
            value.axes[count++] = axis;
        }
    }
    value.axes.resize(count);
    return value;
}

std::optional<Factors> factors_of(const Strided& value, const std::vector<int>& shape) {
    std::vector<Axis> left = merged(value).axes;
    Factors factors(shape.size());
    for (size_t i = shape.size(); i-- > 0;) {
        for (int needed = shape[i]; needed > 1;) {
            if (left.empty()) {
                return std::nullopt;
            }
            Axis& axis = left.back();
            const int taken = std::min(axis.size, needed);
            if (std::max(axis.size, needed) % taken != 0) {
                return std::nullopt;
            }
            factors[i].insert(factors[i].begin(), {taken, axis.stride});
            needed /= taken;
            axis = {axis.size / taken, axis.stride * taken};
            if (axis.size == 1) {
                left.pop_back();
            }
        }
    }
    return left.empty() ? std::optional(factors) : std::nullopt;
}

std::optional<Strided> reshaped(const Strided& value, const std::vector<int>& shape) {
    const std::optional<Factors> factors = factors_of(value, shape);
    if (!factors) {
        return std::nullopt;
    }
    Strided result{value.buffer, value.type, value.offset, std::vector<Axis>(shape.size())};
    int64_t span = size_of(value.type); // The stride that an axis of size 1 would have if dense.
    for (size_t i = shape.size(); i-- > 0;) {
        const std::vector<Axis>& parts = (*factors)[i];
        if (parts.size() > 1) {
            return std::nullopt;
        }
        result.axes[i] = parts.empty() ? Axis{1, span} : parts[0];
        span = std::max(span, std::abs(result.axes[i].stride) * shape[i]);
    }
    return result;
}

bool align(Strided& a, Strided& b) {
    std::optional<std::vector<int>> shape = common_shape(merged(a), b);
    if (!shape) {
        shape = common_shape(merged(a), merged(b));
    }
    if (shape) {
        a = reshaped(a, *shape).value();
        b = reshaped(b, *shape).value();
    }
    return shape.has_value();
}

std::optional<View> readable_view(const Strided& value, Shape4 shape) {
    const std::optional<Strided> exact = reshaped(value, {shape.n, shape.h, shape.w, shape.c});
    if (!exact || exact->axes[3].stride != size_of(value.type) ||
        std::ranges::any_of(exact->axes, [](Axis axis) { return axis.stride <= 0; })) {
        return std::nullopt;
    }
    const std::vector<Axis>& axes = exact->axes;
    return View{value.buffer,   value.type,     shape,         value.offset,
                axes[0].stride, axes[1].stride, axes[2].stride};
}

Strided sliced(Strided value, size_t axis, int first, int count, int step) {
    value.offset += first * value.axes[axis].stride;
    value.axes[axis] = {count, value.axes[axis].stride * (count == 1 ? 1 : step)};
    return value;
}

int product(const std::vector<int>& shape, size_t first, size_t end) {
    int count = 1;
    for (size_t i = first; i < end; ++i) {
        count *= shape[i];
    }
    return count;
}

Shape4 shape4_of(const std::vector<int>& shape) {
    const size_t rank = shape.size();
    const auto from_end = [&](size_t i) { return i <= rank ? shape[rank - i] : 1; };
    return {rank > 3 ? product(shape, 0, rank - 3) : 1, from_end(3), from_end(2), from_end(1)};
}

View dense_as(const View& view, Shape4 shape) {
    return dense_view(view.buffer, view.type, shape, view.offset);
}

View transposed(View view) {
    std::swap(view.shape.h, view.shape.w);
    std::swap(view.stride_y, view.stride_x);
    return view;
}

} // namespace carina::ethos_u
