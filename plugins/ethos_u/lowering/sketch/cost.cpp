#include "ethos_u/lowering/sketch/cost.hpp"

#include <algorithm>

namespace carina::ethos_u {
namespace {

constexpr int step_cycles = 4;       ///< One step of one micro-block.
constexpr double fetch_bytes = 8;    ///< Per cycle and core, into the input buffers.
constexpr double pixel_cycles = 1.7; ///< The least that fetching an NHWC pixel takes.
constexpr double record_cycles = 10; ///< Reading a channel's scale record from flash.
constexpr double table_cycles = 400; ///< Loading a table from flash.
constexpr double reloads_on_16_banks = 4;

double micro_blocks(const Accelerator& accelerator, const Window& window) {
    const Shape4& shape = window.output.shape;
    if (window.kind == TaskKind::Convolution && accelerator.micro_height == 2 && shape.h == 1 &&
        window.kernel.height == 1 && shape.w % 2 == 0) {
        return divide_up(shape.w, 4);
    }
    return static_cast<double>(divide_up(shape.h, accelerator.micro_height)) *
           divide_up(shape.w, accelerator.micro_width);
}

double mac_cycles(const Accelerator& accelerator, const Window& window) {
    if (is_elementwise(window.kind)) {
        return 0;
    }
    const int element = size_of(window.input.type);
    const int64_t taps = int64_t{window.kernel.height} * window.kernel.width;
    const double area = micro_blocks(accelerator, window);
    const double depth =
        static_cast<double>(divide_up(window.output.shape.c, accelerator.micro_depth)) /
        accelerator.cores;
    const auto steps = [&](int64_t count, int width) {
        return std::max<double>(accelerator.weight_step_cycles, step_cycles * area * width) *
               static_cast<double>(count) * depth;
    };
    if (window.kind == TaskKind::Depthwise) {
        return steps(divide_up(taps, 4), element);
    }
    if (sums_depth(window.kind)) {
        const int inputs = window.input.shape.c;
        const int64_t depth_first = taps * divide_up(inputs, element == 1 ? 32 : 16);
        const int64_t kernel_first = divide_up(taps, element == 1 ? 4 : 2) * divide_up(inputs, 8);
        return steps(std::min(depth_first, kernel_first), 1);
    }
    return static_cast<double>(std::max<int64_t>(step_cycles, taps)) * area * depth * element;
}

double output_rate(const OutputRates& rates, const SketchTask& task) {
    if (is_elementwise(task.kind) && size_of(task.input().type) == 4) {
        return task.inputs.size() == 2 ? rates.binary_32 : rates.unary_32;
    }
    switch (task.kind) {
    case TaskKind::MaxPool: return rates.max_pool;
    case TaskKind::Multiply: return rates.multiply;
    case TaskKind::Add:
    case TaskKind::Subtract:
        return task.arithmetic.operand_scaling == OperandScaling::Both16 ? rates.add_narrow
                                                                         : rates.add_wide;
    default: return task.arithmetic.wide_accumulator ? rates.multiply : rates.other;
    }
}

double cycles_at(const Accelerator& accelerator, const Window& window, double rate) {
    const Shape4& in = window.input.shape;
    const Shape4& out = window.output.shape;
    const double pixels = is_elementwise(window.kind)
                              ? static_cast<double>(out.h) * out.w
                              : micro_blocks(accelerator, window) * accelerator.micro_height *
                                    accelerator.micro_width;
    const double results = pixels * round_up(out.c, accelerator.micro_depth);
    const double fetch = static_cast<double>(in.h) * in.w *
                         std::max(pixel_cycles, in.c * size_of(window.input.type) /
                                                    (fetch_bytes * accelerator.cores));
    const double records = has_weights(window.kind) ? record_cycles * out.c : 0;
    return records + out.n * (job_cycles +
                              std::max({mac_cycles(accelerator, window), results * rate, fetch}));
}

} // namespace

double cycles_of(const Accelerator& accelerator, const Window& window) {
    const OutputRates& rates = accelerator.output;
    return cycles_at(accelerator, window,
                     window.kind == TaskKind::MaxPool ? rates.max_pool : rates.other);
}

double cycles_of(const Accelerator& accelerator, const SketchTask& task) {
    return cycles_of(accelerator, task, task.input().shape, task.output().shape);
}

double cycles_of(const Accelerator& accelerator, const SketchTask& task, Shape4 input,
                 Shape4 output) {
    Window window{task.kind, task.kernel, task.input(), task.output()};
    window.input.shape = input;
    window.output.shape = output;
    const double rate = output_rate(accelerator.output, task);
    if (task.arithmetic.table.empty()) {
        return cycles_at(accelerator, window, rate);
    }
    return cycles_at(accelerator, window, std::max(rate, accelerator.output.table)) +
           table_cycles * (accelerator.keeps_tables() ? 1 : reloads_on_16_banks);
}

} // namespace carina::ethos_u
