// Resolves the bounds and masks of Slice and StridedSlice to one Cut for each axis.
#include "operands.hpp"

#include <algorithm>
#include <bit>

namespace carina {
namespace {

Slicing slice(const Sizes& input, const Sizes& begins, const Sizes& sizes) {
    Slicing slicing;
    for (size_t axis = 0; axis < input.size(); ++axis) {
        const int64_t begin = checked("the start of a slice", begins[axis], 0, input[axis]);
        const int64_t rest = input[axis] - begin;
        const int64_t count =
            sizes[axis] == -1 ? rest : checked("the size of a slice", sizes[axis], 0, rest);
        slicing.cuts.push_back({static_cast<int>(begin), 1, static_cast<int>(count)});
        slicing.shape.push_back(static_cast<int>(count));
    }
    return slicing;
}

/// An unset bound is the end of the axis that the step leaves from, or heads for.
Cut cut(int64_t size, std::optional<int64_t> begin, std::optional<int64_t> end, int64_t step,
        bool end_is_offset) {
    if (step == 0) {
        throw Error("the step of a slice is 0");
    }
    const int64_t low = step > 0 ? 0 : -1, high = step > 0 ? size : size - 1;
    const auto place = [&](int64_t at) { return std::clamp(at < 0 ? at + size : at, low, high); };
    const int64_t first = begin ? place(*begin) : (step > 0 ? low : high);
    const int64_t stop = end ? place(*end + (end_is_offset ? first : 0)) : (step > 0 ? high : low);
    const int64_t length = std::max<int64_t>(step > 0 ? stop - first : first - stop, 0);
    const int64_t count = divide_up(length, std::abs(step));
    return {static_cast<int>(first), count > 1 ? static_cast<int>(step) : 1,
            static_cast<int>(count)};
}

Slicing strided_slice(const Attributes& a, const Sizes& input, const Sizes& begins,
                      const Sizes& ends, const Sizes& steps) {
    Slicing slicing;
    const auto whole_axes_until = [&](size_t end) {
        while (slicing.cuts.size() < end) {
            const auto size = static_cast<int>(input[slicing.cuts.size()]);
            slicing.cuts.push_back({0, 1, size});
            slicing.shape.push_back(size);
        }
    };
    for (size_t i = 0; i < begins.size(); ++i) {
        const auto set = [&](int mask) { return ((mask >> i) & 1) != 0; };
        if (set(a.ellipsis_mask)) {
            const unsigned later = ((1U << begins.size()) - 1) & ~((2U << i) - 1);
            const size_t named = std::popcount(later & ~static_cast<unsigned>(a.new_axis_mask));
            whole_axes_until(input.size() - std::min(named, input.size()));
        } else if (set(a.new_axis_mask)) {
            slicing.shape.push_back(1);
        } else {
            const int64_t size =
                input[checked_axis(static_cast<int64_t>(slicing.cuts.size()), input.size())];
            Cut taken = cut(size, set(a.begin_mask) ? std::nullopt : std::optional(begins[i]),
                            set(a.end_mask) ? std::nullopt : std::optional(ends[i]), steps[i],
                            a.end_is_offset);
            if (set(a.shrink_mask)) {
                checked("the index of a slice", taken.begin, 0, size - 1);
                taken = {taken.begin, 1, 1};
            } else {
                slicing.shape.push_back(taken.count);
            }
            slicing.cuts.push_back(taken);
        }
    }
    whole_axes_until(input.size());
    return slicing;
}

} // namespace

std::optional<Slicing> slicing_of(const Graph& graph, const Operator& op) {
    const Operands in(graph, op);
    const Sizes input = in.shape(0);
    if (op.kind == OperatorKind::Slice) {
        const auto begins = in.values(1, input.size()), sizes = in.values(2, input.size());
        return begins && sizes ? std::optional(slice(input, *begins, *sizes)) : std::nullopt;
    }
    const size_t entries = checked("the number of bounds", in.input(1).elements(), 0, 16);
    const auto begins = in.values(1), ends = in.values(2, entries), steps = in.values(3, entries);
    if (!begins || !ends || !steps) {
        return std::nullopt;
    }
    return strided_slice(op.attributes, input, *begins, *ends, *steps);
}

} // namespace carina
