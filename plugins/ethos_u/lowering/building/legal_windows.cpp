// Cuts a window into ones that the hardware has. Each step mends one axis and starts again:
// a common factor of stride and dilation goes into the input's view; a large dilation becomes
// interleaved phases, or zeros in the kernel; a large stride becomes one window per output, or a
// finer one that is thinned out. Pieces that differ only in their place share a task where an axis
// is free. Padding that the hardware cannot supply is written out.
#include "ethos_u/lowering/building/tasks.hpp"
#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/recipes/wrapping.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"
#include "ethos_u/lowering/sketch/dialect.hpp"

#include <fmt/core.h>

#include <numeric>

namespace carina::ethos_u {
namespace {

/// `count` windows, each `input_step` and `output_step` bytes after the one before.
struct Run {
    Window first;
    int count = 1;
    int64_t input_step = 0, output_step = 0;
};

bool extend(Run& run, const Window& next) {
    const Window& first = run.first;
    const int64_t input_step = (next.input.offset - first.input.offset) / run.count;
    const int64_t output_step = (next.output.offset - first.output.offset) / run.count;
    Window moved = first;
    moved.input.offset += input_step * run.count;
    moved.output.offset += output_step * run.count;
    if (input_step <= 0 || next.kernel != first.kernel || next.input != moved.input ||
        next.output != moved.output ||
        (run.count > 1 && (input_step != run.input_step || output_step != run.output_step)) ||
        (next.weights != first.weights && *next.weights != *first.weights)) {
        return false;
    }
    run = {first, run.count + 1, input_step, output_step};
    return true;
}

/// With one output or one tap, the stride or the dilation does not count.
int common_step(const Window& window, const Side& side) {
    return std::gcd(window.output.shape.*side.size == 1 ? 0 : window.kernel.*side.step,
                    window.kernel.*side.taps == 1 ? 0 : window.kernel.*side.dilation);
}

/// Leaves only every `factor`th input in the view. False if the kernel would see none.
bool thin_input(Window& window, const Side& side, int factor) {
    Kernel& kernel = window.kernel;
    const int first = (factor - kernel.*side.pad % factor) % factor;
    const int left = window.input.shape.*side.size - first;
    if (left <= 0 || kernel.*side.pad < 0) {
        return false;
    }
    window.input = part_of(window.input, side, first, (left - 1) / factor + 1, factor);
    kernel.*side.pad = (kernel.*side.pad + first) / factor;
    kernel.*side.step = std::max(kernel.*side.step / factor, 1);
    kernel.*side.dilation = std::max(kernel.*side.dilation / factor, 1);
    return true;
}

bool needs_written_padding(const Window& window, const Side& side, int max_pad) {
    const int64_t most = std::min<int64_t>(max_pad, span_of(window, side) - 1);
    return window.kernel.*side.pad > most || pad_after(window, side) > most;
}

class Cutter {
public:
    Cutter(Builder& builder, const Arithmetic& arithmetic)
        : builder_(builder), limits_(builder.dialect().limits), arithmetic_(arithmetic) {}

    void cut(Window window) {
        tighten(window, side_y);
        tighten(window, side_x);
        if (mend_steps(window, side_x) || mend_steps(window, side_y) || mend_average(window)) {
            return;
        }
        for (const Side& side : {side_y, side_x}) {
            if (needs_written_padding(window, side, limits_.pad)) {
                cut(with_written_padding(window, side));
                return;
            }
        }
        if (!builder_.dialect().fits_kernel(window)) {
            window = transposed(window);
        }
        if (!builder_.dialect().fits_kernel(window)) {
            refuse_size(fmt::format("no job takes a kernel that spans {}x{}",
                                    span_of(window, side_x), span_of(window, side_y)));
        }
        emit(window);
    }

private:
    void emit(const Window& window) {
        Arithmetic arithmetic = arithmetic_;
        arithmetic.weights = window.weights;
        if (arithmetic.divides_by_count && !is_padded(window, side_y) &&
            !is_padded(window, side_x)) {
            arithmetic.divides_by_count = false;
            const int64_t count = int64_t{window.kernel.height} * window.kernel.width;
            arithmetic.output_scale = dividing_scale(count);
            arithmetic.rounding = dividing_rounding(count);
        }
        builder_.emit(window.kind, window.kernel, {window.input}, window.output,
                      std::move(arithmetic));
    }

    /// True if the stride or the dilation was beyond the hardware, and the window is now emitted.
    bool mend_steps(Window& window, const Side& side) {
        const auto too_far = [&] {
            return window.kernel.*side.step > limits_.stride ||
                   window.kernel.*side.dilation > limits_.dilation;
        };
        // Skipping rows saves fetching them. Skipping columns would rule out the brick layout.
        const int factor = common_step(window, side);
        if (factor > 1 && (too_far() || side.is_y()) && !thin_input(window, side, factor)) {
            cut(with_written_padding(window, side));
            return true;
        }
        if (!too_far()) {
            return false;
        }
        if (window.kernel.*side.step > limits_.stride) {
            mend_stride(window, side);
        } else {
            mend_dilation(window, side);
        }
        return true;
    }

    void mend_dilation(const Window& window, const Side& side) {
        const int dilation = window.kernel.*side.dilation;
        const int kept = dilation % 2 == 0 ? 2 : 1;
        const int phases = std::min(dilation / kept, window.output.shape.*side.size);
        Window spread = window;
        spread.kernel.*side.dilation = kept;
        spread.kernel.*side.taps = static_cast<int>((span_of(window, side) - 1) / kept + 1);
        const bool has_free_axis = is_trivial(window, side.is_y() ? side_x : side_y);
        const double jobs = has_free_axis ? 1 : phases * window.output.shape.n;
        if (!builder_.dialect().fits_kernel(spread) ||
            cycles(spread) > cycles(window) + jobs * job_cycles) {
            cut_pieces(window, side, dilation / kept);
            return;
        }
        std::vector<int> taps;
        for (int i = 0; i < spread.kernel.*side.taps; ++i) {
            taps.push_back(i * kept % dilation == 0 ? i * kept / dilation : -1);
        }
        spread.weights = taps_of(*window.weights, side, taps);
        cut(spread);
    }

    void mend_stride(const Window& window, const Side& side) {
        const int stride = window.kernel.*side.step;
        const int count = window.output.shape.*side.size;
        const int finer = stride % 3 == 0 ? 3 : stride % 2 == 0 ? 2 : 1;
        Window fine = window;
        fine.kernel.*side.step = finer;
        fine.output.shape.*side.size = (count - 1) * (stride / finer) + 1;

        const Window middle = outputs_of(window, side, count / 2, 1);
        const bool shares_task = is_trivial(middle, side_y) || is_trivial(middle, side_x) ||
                                 (!side.is_y() && can_fold_columns(middle));
        // Columns are cut first, and the rows may yet multiply the jobs.
        const int rounds =
            !side.is_y() && window.kernel.stride_y > limits_.stride ? window.output.shape.h : 1;
        if (shares_task || cycles(fine) > count * (cycles(middle) + (rounds - 1) * job_cycles)) {
            cut_pieces(window, side, count);
            return;
        }
        fine.output = builder_.temporary(fine.output.type, fine.output.shape);
        cut(fine);
        emit_copy(builder_, part_of(fine.output, side, 0, count, stride / finer), window.output);
    }

    /// The hardware divides by the real count only for small kernels. Otherwise each output at
    /// an edge gets a kernel without padding.
    bool mend_average(const Window& window) {
        if (window.kind != TaskKind::AveragePool ||
            std::max(window.kernel.height, window.kernel.width) <= limits_.padded_average) {
            return false;
        }
        for (const Side& side : {side_y, side_x}) {
            if (is_padded(window, side)) {
                const int count = window.output.shape.*side.size;
                const int step = window.kernel.*side.step;
                const int end =
                    count - divide_up(std::max(static_cast<int>(pad_after(window, side)), 0), step);
                for (int first = 0, size = 0; first < count; first += size) {
                    size = first * step >= window.kernel.*side.pad ? std::max(end - first, 1) : 1;
                    cut(outputs_of(window, side, first, size));
                }
                return true;
            }
        }
        return false;
    }

    /// One piece for each of the first `period` outputs, with every `period`th after it.
    void cut_pieces(const Window& window, const Side& side, int period) {
        const int count = window.output.shape.*side.size;
        std::optional<Run> run;
        for (int first = 0; first < std::min(period, count); ++first) {
            Window piece =
                outputs_of(window, side, first, divide_up(count - first, period), period);
            if (const int factor = common_step(piece, side); factor > 1) {
                thin_input(piece, side, piece.output.shape.*side.size == 1 ? factor : period);
            }
            if (run && extend(*run, piece)) {
                continue;
            }
            if (run) {
                cut_run(*run);
            }
            run = Run{piece};
        }
        cut_run(*run);
    }

    void cut_run(Run run) {
        Window& window = run.first;
        const auto repeat_along = [&](int Shape4::*size, int64_t View::*stride) {
            window.input.shape.*size = window.output.shape.*size = run.count;
            window.input.*stride = run.input_step;
            window.output.*stride = run.output_step;
            run.count = 1;
        };
        if (run.count > 1 && window.output.shape.w == 1 && can_fold_columns(window)) {
            fold_columns(window);
        }
        for (const Side& side : {side_x, side_y}) {
            if (run.count > 1 && is_trivial(window, side)) {
                repeat_along(side.size, side.stride);
            }
        }
        if (run.count > 1 && window.output.shape.n == 1) {
            repeat_along(&Shape4::n, &View::stride_n);
        }
        for (int i = 0; i < run.count; ++i) {
            cut(window);
            window.input.offset += run.input_step;
            window.output.offset += run.output_step;
        }
    }

    Window with_written_padding(Window window, const Side& side) {
        const int size = window.input.shape.*side.size;
        const int before = std::max(window.kernel.*side.pad, 0);
        const int after = static_cast<int>(std::max<int64_t>(pad_after(window, side), 0));
        Shape4 shape = window.input.shape;
        shape.*side.size += before + after;
        const View padded = builder_.temporary(window.input.type, shape);
        const int neutral = window.kind == TaskKind::MaxPool ? bounds_of(padded.type).min
                                                             : arithmetic_.input_zero_point;
        emit_copy(builder_, window.input, part_of(padded, side, before, size));
        for (const auto& [first, count] : {std::pair(0, before), {before + size, after}}) {
            if (count > 0) {
                emit_fill(builder_, neutral, part_of(padded, side, first, count));
            }
        }
        window.input = padded;
        window.kernel.*side.pad -= before;
        return window;
    }

    [[nodiscard]] double cycles(const Window& window) const {
        return cycles_of(builder_.dialect(), window);
    }

    Builder& builder_;
    const WindowLimits& limits_;
    const Arithmetic& arithmetic_;
};

/// Replaces the window's padding along one axis by copies of the input's edge.
void write_edges(Builder& builder, Window& window, const Side& side) {
    const int size = window.input.shape.*side.size;
    const int before = std::exchange(window.kernel.*side.pad, 0);
    const int after = static_cast<int>(std::max<int64_t>(pad_after(window, side) - before, 0));
    if (before + after == 0) {
        return;
    }
    Shape4 shape = window.input.shape;
    shape.*side.size += before + after;
    const View padded = builder.temporary(window.input.type, shape);
    emit_copy(builder, window.input, part_of(padded, side, before, size));
    for (int i = 0; i < before + after; ++i) {
        emit_copy(builder, part_of(window.input, side, i < before ? 0 : size - 1, 1),
                  part_of(padded, side, i < before ? i : size + i, 1));
    }
    window.input = padded;
}

} // namespace

void emit_window(Builder& builder, TaskKind kind, const Kernel& kernel, const View& input,
                 const View& output, Arithmetic arithmetic) {
    if (arithmetic.wraps) {
        emit_wrapping(builder, kind, kernel, input, output, std::move(arithmetic));
        return;
    }
    if (kernel.repeats_edge && builder.options().proven_only) {
        Window window{kind, kernel, input, output};
        write_edges(builder, window, side_y);
        write_edges(builder, window, side_x);
        window.kernel.repeats_edge = false;
        builder.emit(kind, window.kernel, {window.input}, output, std::move(arithmetic));
        return;
    }
    if (kernel.upscale != Upscale::None || kernel.repeats_edge) {
        builder.emit(kind, kernel, {input}, output, std::move(arithmetic));
        return;
    }
    Cutter(builder, arithmetic).cut({kind, kernel, input, output, arithmetic.weights});
}

} // namespace carina::ethos_u
