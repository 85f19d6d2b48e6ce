#include "ethos_u/lowering/sketch/window.hpp"

#include "ethos_u/lowering/sketch/strided.hpp"

#include <algorithm>
#include <numeric>

namespace carina::ethos_u {
namespace {

/// The input channels of one tap of one output channel.
std::span<const int16_t> tap_of(const Weights& weights, int output, int y, int x) {
    const int64_t tap = (int64_t{output} * weights.height + y) * weights.width + x;
    return std::span(weights.values)
        .subspan(static_cast<size_t>(tap * weights.inputs), static_cast<size_t>(weights.inputs));
}

bool is_zero(const Weights& weights, const Side& side, int tap) {
    for (int output = 0; output < weights.outputs; ++output) {
        for (int i = 0; i < (side.is_y() ? weights.width : weights.height); ++i) {
            const auto values =
                side.is_y() ? tap_of(weights, output, tap, i) : tap_of(weights, output, i, tap);
            if (std::ranges::any_of(values, [](int16_t value) { return value != 0; })) {
                return false;
            }
        }
    }
    return true;
}

/// Weights of that size, whose tap (y, x) is the one that `source` names, or zeros.
template <class Source>
std::shared_ptr<const Weights> rearranged(const Weights& weights, int height, int width,
                                          Source source) {
    Weights result{weights.outputs, height, width, weights.inputs};
    result.values.resize(
        static_cast<size_t>(int64_t{weights.outputs} * height * width * weights.inputs));
    auto next = result.values.begin();
    for (int output = 0; output < weights.outputs; ++output) {
        for (int tap = 0; tap < height * width; ++tap, next += weights.inputs) {
            if (const auto [y, x] = source(tap / width, tap % width); y >= 0 && x >= 0) {
                std::ranges::copy(tap_of(weights, output, y, x), next);
            }
        }
    }
    return std::make_shared<const Weights>(std::move(result));
}

void drop_idle_taps(Window& window, const Side& side) {
    Kernel& kernel = window.kernel;
    const int size = window.input.shape.*side.size;
    const int64_t travel = int64_t{window.output.shape.*side.size - 1} * (kernel.*side.step);
    const auto position = [&](int tap) {
        return int64_t{tap} * (kernel.*side.dilation) - kernel.*side.pad;
    };
    Range kept{0, kernel.*side.taps};
    while (kept.size() > 1 && position(kept.begin) + travel < 0) {
        ++kept.begin;
    }
    while (kept.size() > 1 && position(kept.end - 1) >= size) {
        --kept.end;
    }
    // A tap of zeros stays if the kernel would otherwise lie wholly in the padding somewhere.
    while (window.weights && kept.size() > 1 && position(kept.begin + 1) + travel < size &&
           is_zero(*window.weights, side, kept.begin)) {
        ++kept.begin;
    }
    while (window.weights && kept.size() > 1 && position(kept.end - 2) >= 0 &&
           is_zero(*window.weights, side, kept.end - 1)) {
        --kept.end;
    }
    if (window.weights && kept.size() != kernel.*side.taps) {
        std::vector<int> taps(static_cast<size_t>(kept.size()));
        std::iota(taps.begin(), taps.end(), kept.begin);
        window.weights = taps_of(*window.weights, side, taps);
    }
    kernel.*side.pad = static_cast<int>(-position(kept.begin));
    kernel.*side.taps = kept.size();
}

} // namespace

Window window_of(const SketchTask& task) {
    return {task.kind, task.kernel, task.input(), task.output(), task.arithmetic.weights};
}

SketchTask with_window(SketchTask task, const Window& window) {
    task.kind = window.kind;
    task.kernel = window.kernel;
    task.input() = window.input;
    task.output() = window.output;
    task.arithmetic.weights = window.weights;
    return task;
}

View part_of(View view, const Side& side, int first, int count, int step) {
    view.offset += first * (view.*side.stride);
    view.shape.*side.size = count;
    view.*side.stride *= count == 1 ? 1 : step;
    return view;
}

Window outputs_of(Window window, const Side& side, int first, int count, int step) {
    window.output = part_of(window.output, side, first, count, step);
    window.kernel.*side.pad -= first * (window.kernel.*side.step);
    window.kernel.*side.step *= count == 1 ? 1 : step;
    tighten(window, side);
    return window;
}

std::shared_ptr<const Weights> taps_of(const Weights& weights, const Side& side,
                                       const std::vector<int>& taps) {
    const int count = static_cast<int>(taps.size());
    const bool rows = side.is_y();
    return rearranged(weights, rows ? count : weights.height, rows ? weights.width : count,
                      [&](int y, int x) {
                          const int tap = taps[static_cast<size_t>(rows ? y : x)];
                          return rows ? std::pair(tap, x) : std::pair(y, tap);
                      });
}

int64_t span_of(const Window& window, const Side& side) {
    return int64_t{window.kernel.*side.taps - 1} * (window.kernel.*side.dilation) + 1;
}

int64_t pad_after(const Window& window, const Side& side) {
    return int64_t{window.output.shape.*side.size - 1} * (window.kernel.*side.step) +
           span_of(window, side) - window.kernel.*side.pad - window.input.shape.*side.size;
}

bool is_padded(const Window& window, const Side& side) {
    return window.kernel.*side.pad > 0 || pad_after(window, side) > 0;
}

bool is_trivial(const Window& window, const Side& side) {
    return window.input.shape.*side.size == 1 && window.output.shape.*side.size == 1 &&
           window.kernel.*side.taps == 1 && window.kernel.*side.pad == 0;
}

void tighten(Window& window, const Side& side) {
    drop_idle_taps(window, side);
    Kernel& kernel = window.kernel;
    if (window.output.shape.*side.size == 1) {
        kernel.*side.step = 1;
    }
    if (kernel.*side.taps == 1) {
        kernel.*side.dilation = 1;
    }
    // One row or column stays even if nothing sees it.
    const int size = window.input.shape.*side.size;
    const int first = std::clamp(-(kernel.*side.pad), 0, size - 1);
    const int64_t end = std::clamp<int64_t>(size + pad_after(window, side), first + 1, size);
    window.input = part_of(window.input, side, first, static_cast<int>(end - first));
    kernel.*side.pad += first;
}

Window transposed(Window window) {
    for (const auto field : {&Side::taps, &Side::step, &Side::dilation, &Side::pad}) {
        std::swap(window.kernel.*(side_y.*field), window.kernel.*(side_x.*field));
    }
    window.input = transposed(window.input);
    window.output = transposed(window.output);
    if (window.weights && window.kernel.height * window.kernel.width > 1) {
        window.weights = rearranged(*window.weights, window.kernel.height, window.kernel.width,
                                    [](int y, int x) { return std::pair(x, y); });
    }
    return window;
}

bool can_fold_columns(const Window& window) {
    const View& input = window.input;
    return window.kind == TaskKind::Convolution && window.kernel.dilation_x == 1 &&
           window.kernel.pad_left == 0 && pad_after(window, side_x) <= 0 &&
           input.stride_x == int64_t{input.shape.c} * size_of(input.type) &&
           int64_t{input.shape.c} * window.kernel.width <= max_extent;
}

void fold_columns(Window& window) {
    Weights weights = *window.weights;
    weights.inputs *= weights.width;
    weights.width = 1;
    window.input.shape.c = weights.inputs;
    window.input.shape.w = window.output.shape.w;
    window.input.stride_x *= window.kernel.stride_x;
    window.kernel.width = window.kernel.stride_x = 1;
    window.weights = std::make_shared<const Weights>(std::move(weights));
}

} // namespace carina::ethos_u
