// What a chip tells the shared lowering about itself.
#pragma once

#include "ethos_u/lowering/rules/rule.hpp"
#include "ethos_u/lowering/sketch/nest.hpp"
#include "ethos_u/lowering/sketch/window.hpp"

#include <functional>

namespace carina::ethos_u {

/// The windows that one job can have. Lowering cuts any other into these.
struct WindowLimits {
    struct Size {
        int64_t height = 0, area = 0; ///< Of a kernel, dilation included.
    };
    int stride = 1, dilation = 1, pad = 0;
    int padded_average = 0; ///< The most rows or columns of an average that has padding.
    Size weighted, pool;
};

struct Dialect {
    std::string chips; ///< For the manual: "every Ethos-U55 and Ethos-U65".
    /// The chip's own Rules, then the shared ones. The first that applies to an operator is taken.
    std::vector<Rule> rules;
    /// The chip's own tuning passes, which run once the tasks have their final shapes.
    std::vector<std::function<void(Sketch&)>> tuning;
    WindowLimits limits;
    int output_lanes = 8; ///< The output channels that the MAC array makes at a time.
    // The shared Rules use these where the chip has them, and otherwise take another way.
    bool saturates_words = true;      ///< A 32-bit result that overflows saturates.
    bool has_wide_zero_points = true; ///< A 16-bit map may have any zero point.
    bool upscales = true;             ///< A pool can take each input pixel twice on both axes.
    bool writes_backwards = true;     ///< Any output may have negative strides, at no cost.
    bool has_slow_addition = true;    ///< Short multipliers make ADD and SUB quicker.
    int scalar_bytes = 2;             ///< The widest operand that a register can hold.

    // The chip's own ways of doing what several Rules need; each may be null.
    /// Throws `Unmet` if the chip cannot do a task that is within `limits`.
    void (*admit)(const SketchTask& task) = nullptr;
    /// Emits a copy that repeats nothing, or gives false.
    bool (*emit_move)(Builder& builder, Nest nest) = nullptr;
    /// Each channel of `result` is the sum of products of a pixel of `left` and one of `right`.
    void (*emit_product)(Builder& builder, const View& left, const View& right, const View& result,
                         Arithmetic arithmetic) = nullptr;

    /// Rough cycles, to choose between equal ways of lowering before any block or memory is known.
    /// They are the chip's own and not the guide's, so that every performance model is given the
    /// same tasks, and a saved schedule fits whichever model made it.
    std::function<double(const Window&, const Arithmetic&, size_t inputs)> rough_cycles;

    /// Whether one job takes a kernel of this height and area.
    [[nodiscard]] bool fits_kernel(const Window& window) const {
        const WindowLimits::Size limit = has_weights(window.kind) ? limits.weighted : limits.pool;
        const int64_t height = span_of(window, side_y);
        return height <= limit.height && height * span_of(window, side_x) <= limit.area;
    }
};

/// What a job costs beside its work: fetching its commands, and filling and draining the pipeline.
inline constexpr double job_cycles = 300;

/// Of a convolution, depthwise convolution or pool. It needs no weights.
inline double cycles_of(const Dialect& dialect, const Window& window) {
    return dialect.rough_cycles(window, {}, 1);
}

/// Of `task`, if its first input and its output had these shapes.
inline double cycles_of(const Dialect& dialect, const SketchTask& task, Shape4 input,
                        Shape4 output) {
    Window window{task.kind, task.kernel, task.input(), task.output()};
    window.input.shape = input;
    window.output.shape = output;
    return dialect.rough_cycles(window, task.arithmetic, task.inputs.size());
}

inline double cycles_of(const Dialect& dialect, const SketchTask& task) {
    return cycles_of(dialect, task, task.input().shape, task.output().shape);
}

} // namespace carina::ethos_u
