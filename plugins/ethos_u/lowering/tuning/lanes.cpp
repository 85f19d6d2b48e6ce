// A pointwise task does not care which of its elements are called channels, columns or rows. The
// hardware does: it works on whole micro-blocks, and starts a job for each index of n. So adjacent
// axes are joined and cut anew. Rows are kept where they are long, since rings need them.
#include "ethos_u/lowering/sketch/dialect.hpp"
#include "ethos_u/lowering/sketch/proven.hpp"
#include "ethos_u/lowering/sketch/strided.hpp"
#include "ethos_u/lowering/tuning/tuning.hpp"

#include <carina/ethos_u/packed.hpp>

#include <algorithm>

namespace carina::ethos_u {
namespace {

/// A new shape may cost a buffer its bricks or its ring, so it must save this much.
constexpr double worthwhile = 0.8, worthwhile_for_pixels = 0.9;
constexpr int max_depth = 128, max_columns = 64;

/// `view` over the task's new shape, with its broadcast axes as they then are.
std::optional<View> view_as(const View& view, Shape4 old_shape, Shape4 shape, bool is_output) {
    Strided value = strided_of(view);
    const std::vector<int> sizes{old_shape.n, old_shape.h, old_shape.w, old_shape.c};
    for (size_t i = 0; i < sizes.size(); ++i) {
        value.axes[i] = value.axes[i].size == sizes[i] ? value.axes[i] : Axis{sizes[i], 0};
    }
    const std::optional<Strided> result = reshaped(value, {shape.n, shape.h, shape.w, shape.c});
    if (!result) {
        return std::nullopt;
    }
    std::vector<Axis> axes = result->axes;
    for (Axis& axis : axes) {
        axis = axis.stride == 0 && !is_output ? Axis{1, size_of(view.type)} : axis;
    }
    if (axes[3].stride != size_of(view.type)) {
        return std::nullopt;
    }
    return View{
        view.buffer,   view.type,      {axes[0].size, axes[1].size, axes[2].size, axes[3].size},
        view.offset,   axes[0].stride, axes[1].stride,
        axes[2].stride};
}

class Reshaper {
public:
    Reshaper(Sketch& sketch, SketchTask& task)
        : sketch_(sketch), task_(task), shape_(task.output().shape) {}

    void run() {
        const bool oversized = std::max({shape_.h, shape_.w, shape_.c}) > max_extent;
        best_cycles_ = oversized ? 1e30 : worthwhile * cycles_of(*sketch_.dialect, task_);
        const Shape4 full{1, 2, 2, static_cast<int>(shape_.elements() / 4)};
        const bool has_fixed_depth = has_weights(task_.kind) || task_.kind == TaskKind::ReduceSum;
        if (!has_fixed_depth && cycles_of(*sketch_.dialect, task_, full, full) >= best_cycles_) {
            return; // Not even full lanes would save enough.
        }
        const int rows = shape_.n * shape_.h;
        consider({1, rows, shape_.w, shape_.c});
        if (!has_fixed_depth) {
            cut_rows(1, rows, shape_.w * shape_.c);
            cut_rows(shape_.n, shape_.h, shape_.w * shape_.c);
        }
        const std::optional<Shape4> with_same_rows = best_;
        if (has_fixed_depth) {
            regroup_pixels();
        } else {
            cut_rows(1, shape_.n, shape_.h * shape_.w * shape_.c);
            cut_rows(1, 1, static_cast<int>(shape_.elements()));
        }
        // Other rows than its neighbours' keep a task out of their stripes.
        if (best_ != with_same_rows && rows > 1 && shape_.elements() >= min_striped_elements &&
            sketch_.lean()) {
            best_ = with_same_rows;
        }
        if (best_) {
            adopt(*best_);
        }
    }

private:
    /// An odd number of rows or columns leaves micro-blocks half empty.
    void regroup_pixels() {
        const int pixels = shape_.h * shape_.w;
        consider({1, shape_.n, pixels, shape_.c});
        if (best_ || std::min(shape_.h, shape_.w) == 1) {
            return;
        }
        best_cycles_ *= worthwhile_for_pixels / worthwhile;
        for (const int columns : {4, 2, shape_.h, pixels}) {
            if (pixels % columns == 0) {
                consider({shape_.n, pixels / columns, columns, shape_.c});
            }
        }
    }

    /// Tries the depths into which rows of `length` elements can be cut.
    void cut_rows(int n, int h, int length) {
        const double margin = best_ ? worthwhile : 1;
        const double to_beat = best_cycles_;
        best_cycles_ *= margin;
        const double bar = best_cycles_;
        for (const int step : {brick_depth, 1}) {
            for (int depth = step; depth <= std::min(length, max_depth); depth += step) {
                if (length % depth == 0) {
                    consider(with_rows({n, h, length / depth, depth}));
                }
            }
        }
        consider({n, h, 1, length});
        best_cycles_ = best_cycles_ == bar ? to_beat : best_cycles_;
    }

    /// A single long row is better as many, which can be striped.
    static Shape4 with_rows(Shape4 shape) {
        for (int columns = 2; shape.h == 1 && columns <= max_columns; columns += 2) {
            if (shape.w % columns == 0 && shape.w / columns <= max_extent) {
                return {shape.n, shape.w / columns, columns, shape.c};
            }
        }
        return shape;
    }

    /// A constant with one value for each channel can be repeated to fill a deeper pixel.
    [[nodiscard]] bool can_repeat(const View& view, Shape4 shape) const {
        return sketch_.buffers[view.buffer].role == BufferRole::Constant &&
               view.shape == Shape4{1, 1, 1, shape_.c} && shape.c % shape_.c == 0 &&
               shape.c <= max_depth;
    }

    [[nodiscard]] std::optional<View> input_as(size_t index, Shape4 shape) const {
        const View& view = task_.inputs[index];
        shape.c = index > 0 || view.shape.c == shape_.c ? shape.c : view.shape.c;
        const auto result = view_as(view, index > 0 ? shape_ : view.shape, shape, false);
        return result && may_read(sketch_, *result) ? result : std::nullopt;
    }

    void consider(Shape4 shape) {
        if (std::max({shape.h, shape.w, shape.c}) > max_extent || shape == shape_) {
            return;
        }
        Shape4 input = shape;
        input.c = task_.input().shape.c == shape_.c ? shape.c : task_.input().shape.c;
        const double cycles = cycles_of(*sketch_.dialect, task_, input, shape);
        if (cycles < best_cycles_ && view_as(task_.output(), shape_, shape, true) &&
            input_as(0, shape) &&
            (task_.inputs.size() == 1 || input_as(1, shape) ||
             can_repeat(task_.inputs[1], shape))) {
            best_cycles_ = cycles;
            best_ = shape;
        }
    }

    View repeated(const View& view, int depth) {
        const Buffer& source = sketch_.buffers[view.buffer];
        const auto pixel =
            source.data.span().subspan(static_cast<size_t>(view.offset),
                                       static_cast<size_t>(view.shape.c) * size_of(view.type));
        std::vector<uint8_t> bytes;
        for (int i = 0; i < depth; i += view.shape.c) {
            bytes.insert(bytes.end(), pixel.begin(), pixel.end());
        }
        const Shape4 shape{1, 1, 1, depth};
        return dense_view(sketch_.buffers.add({.name = source.name,
                                               .type = view.type,
                                               .shape = shape,
                                               .role = BufferRole::Constant,
                                               .data = Bytes(std::move(bytes))}),
                          view.type, shape);
    }

    void adopt(Shape4 shape) {
        for (size_t i = 0; i < task_.inputs.size(); ++i) {
            const std::optional<View> view = input_as(i, shape);
            task_.inputs[i] = view ? *view : repeated(task_.inputs[i], shape.c);
        }
        task_.output() = view_as(task_.output(), shape_, shape, true).value();
    }

    Sketch& sketch_;
    SketchTask& task_;
    Shape4 shape_;
    std::optional<Shape4> best_;
    double best_cycles_ = 0;
};

} // namespace

void fill_lanes(Sketch& sketch) {
    for (SketchTask& task : sketch.tasks) {
        if (is_pointwise(task)) {
            Reshaper(sketch, task).run();
        }
    }
}

} // namespace carina::ethos_u
