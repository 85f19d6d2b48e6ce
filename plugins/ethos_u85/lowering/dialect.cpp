// The limits and the rough costs by which the shared lowering serves this chip.
#include "ethos_u85/lowering/lowering.hpp"

#include <algorithm>

namespace carina::ethos_u85 {
namespace {

constexpr double pixel_cycles = 1.1; ///< The least that fetching an NHWC pixel takes.
constexpr double record_cycles = 4;  ///< Reading a channel's scale record from outside the SRAM.
constexpr double table_cycles = 400; ///< Loading a table from there.

/// The elements that the MAC array makes for an output, in the micro-block that wastes fewest.
double padded_elements(const Accelerator& accelerator, const Shape4& shape,
                       std::optional<bool> deep) {
    double least = 1e30;
    for (size_t index = 0; index < micro_block_count; ++index) {
        const auto micro = static_cast<MicroBlock>(index);
        if (const int depth = accelerator.depth_of(micro);
            depth > 0 && accelerator.is_deep(micro) == deep.value_or(accelerator.is_deep(micro))) {
            least =
                std::min(least, static_cast<double>(round_up(shape.h, height_of(micro))) *
                                    round_up(shape.w, width_of(micro)) * round_up(shape.c, depth));
        }
    }
    return least;
}

/// For each element that the MAC array makes, in units of one step of a micro-block.
double steps_of(const Window& window) {
    const int element = size_of(window.input.type), inputs = window.input.shape.c;
    const double taps = static_cast<double>(window.kernel.height) * window.kernel.width;
    if (!sums_depth(window.kind)) {
        return is_elementwise(window.kind) ? 0 : taps * element;
    }
    const double depth_first = taps * std::max(4, element * divide_up(inputs, 8));
    return std::min(depth_first, std::max(taps, 2.0) * element * 2 * divide_up(inputs, 16));
}

double rough_cycles(const Accelerator& accelerator, const Window& window,
                    const Arithmetic& arithmetic, size_t inputs) {
    const Shape4 &in = window.input.shape, &out = window.output.shape;
    const bool is_small = accelerator.macs <= 256;
    const std::optional<bool> deep =
        is_elementwise(window.kind) || (window.kind == TaskKind::Convolution && !is_small)
            ? std::nullopt
            : std::optional(is_small && !sums_depth(window.kind) &&
                            size_of(window.input.type) == 1);
    const double per_step = accelerator.macs / 8.0; // Elements in a micro-block.
    const double mac = padded_elements(accelerator, out, deep) / per_step * steps_of(window);
    // The output unit takes eight steps for a micro-block, and twice that for two 32-bit operands.
    const double slowness = size_of(window.input.type) == 4 && inputs == 2 ? 16 : 8;
    const double output =
        padded_elements(accelerator, {1, out.h, out.w, round_up(out.c, is_small ? 8 : 16)},
                        is_small ? std::nullopt : std::optional(false)) /
        per_step * slowness;
    const double fetch =
        static_cast<double>(in.h) * in.w *
        std::max(pixel_cycles, static_cast<double>(in.c) * size_of(window.input.type) / beat_bytes);
    return (has_weights(window.kind) ? record_cycles * out.c : 0) +
           (arithmetic.table.empty() ? 0 : table_cycles) +
           out.n * (job_cycles + std::max({mac, output, fetch}));
}

Rules rules() {
    Rules all = shared_rules();
    add_resizes(all);
    amend_extremes(all);
    add_indexing(all);
    add_logic(all);
    amend_integer_arithmetic(all);
    amend_matrix_products(all);
    return all;
}

} // namespace

Rules::iterator first_for(Rules& all, OperatorKind kind) {
    return std::ranges::find_if(
        all, [&](const Rule& rule) { return std::ranges::count(rule.kinds, kind) > 0; });
}

Dialect dialect_of(const Accelerator& accelerator, Abilities abilities) {
    Dialect dialect{.chips = "every Ethos-U85",
                    .rules = rules(),
                    .tuning = {split_illegal_tasks,
                               [=](Sketch& sketch) { spell_out_stages(sketch, abilities); }},
                    .limits = {.stride = 3,
                               .dilation = 2,
                               .pad = 127,
                               .padded_average = 8,
                               .weighted = {64, 4096},
                               .pool = {256, 65536}},
                    .output_lanes = accelerator.macs <= 256 ? 8 : 16,
                    .saturates_words = false,
                    .has_wide_zero_points = false,
                    .upscales = false,
                    .writes_backwards = false,
                    .has_slow_addition = false,
                    .scalar_bytes = 4,
                    .admit = admit,
                    .emit_move = emit_turning_copy,
                    .emit_product = emit_product,
                    .rough_cycles = std::bind_front(rough_cycles, std::cref(accelerator))};
    if (abilities.chains) {
        dialect.tuning.emplace_back(form_chains);
    }
    return dialect;
}

} // namespace carina::ethos_u85
