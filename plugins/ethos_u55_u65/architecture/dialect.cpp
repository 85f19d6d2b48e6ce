#include "ethos_u55_u65/architecture/dialect.hpp"

#include "ethos_u/lowering/operators/rules.hpp"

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

double output_rate(const OutputRates& rates, const Window& window, const Arithmetic& arithmetic,
                   size_t inputs) {
    if (is_elementwise(window.kind) && size_of(window.input.type) == 4) {
        return inputs == 2 ? rates.binary_32 : rates.unary_32;
    }
    switch (window.kind) {
    case TaskKind::MaxPool: return rates.max_pool;
    case TaskKind::Multiply: return rates.multiply;
    case TaskKind::Add:
    case TaskKind::Subtract:
        return arithmetic.operand_scaling == OperandScaling::Both16 ? rates.add_narrow
                                                                    : rates.add_wide;
    default: return arithmetic.wide_accumulator ? rates.multiply : rates.other;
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

double rough_cycles(const Accelerator& accelerator, const Window& window,
                    const Arithmetic& arithmetic, size_t inputs) {
    const double rate = output_rate(accelerator.output, window, arithmetic, inputs);
    if (arithmetic.table.empty()) {
        return cycles_at(accelerator, window, rate);
    }
    return cycles_at(accelerator, window, std::max(rate, accelerator.output.table)) +
           table_cycles * (accelerator.keeps_tables() ? 1 : reloads_on_16_banks);
}

} // namespace

Dialect dialect_of(const Accelerator& accelerator) {
    return {.chips = "every Ethos-U55 and Ethos-U65",
            .rules = shared_rules(),
            .limits = {.stride = 3,
                       .dilation = 2,
                       .pad = 127,
                       .padded_average = 8,
                       .weighted = {64, 4096},
                       .pool = {256, 65536}},
            .output_lanes = accelerator.micro_depth,
            .rough_cycles = std::bind_front(rough_cycles, std::cref(accelerator))};
}

} // namespace carina::ethos_u
