// A windowed task as geometry that can be cut along either axis.
#pragma once

#include "ethos_u/lowering/sketch/sketch.hpp"

namespace carina::ethos_u {

/// Unlike a task's, its kernel may have any stride, dilation and padding, even a negative one.
struct Window {
    TaskKind kind = TaskKind::Convolution;
    Kernel kernel;
    View input, output;
    std::shared_ptr<const Weights> weights;
};

/// The fields that belong to one of the two axes.
struct Side {
    int Shape4::*size;
    int64_t View::*stride;
    int Kernel::*taps, Kernel::*step, Kernel::*dilation, Kernel::*pad;

    [[nodiscard]] bool is_y() const { return size == &Shape4::h; }
};
inline constexpr Side side_y{&Shape4::h,        &View::stride_y,     &Kernel::height,
                             &Kernel::stride_y, &Kernel::dilation_y, &Kernel::pad_top};
inline constexpr Side side_x{&Shape4::w,        &View::stride_x,     &Kernel::width,
                             &Kernel::stride_x, &Kernel::dilation_x, &Kernel::pad_left};

Window window_of(const SketchTask& task);
/// `task` with the geometry and weights of `window`.
SketchTask with_window(SketchTask task, const Window& window);

View part_of(View view, const Side& side, int first, int count, int step = 1);
/// The window that makes `count` of the outputs, from `first` on in steps of `step`.
Window outputs_of(Window window, const Side& side, int first, int count, int step = 1);
/// The weights with these taps along one axis; -1 stands for zeros.
std::shared_ptr<const Weights> taps_of(const Weights& weights, const Side& side,
                                       const std::vector<int>& taps);
int64_t span_of(const Window& window, const Side& side);
/// How far the last output's kernel reaches beyond the input; negative if it stops short.
int64_t pad_after(const Window& window, const Side& side);
bool is_padded(const Window& window, const Side& side);
/// Whether the axis has one input, one tap and one output.
bool is_trivial(const Window& window, const Side& side);
/// Drops the taps that are zero or see only padding, and the input that no tap sees.
void tighten(Window& window, const Side& side);
/// Exchanges y and x.
Window transposed(Window window);
/// Whether `fold_columns` applies: a convolution over adjacent pixels, with no padding in x.
bool can_fold_columns(const Window& window);
/// Moves the kernel's columns into the input's depth; its pixels may then overlap.
void fold_columns(Window& window);

} // namespace carina::ethos_u
