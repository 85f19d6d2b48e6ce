// The chip samples its input at (o * step + offset) / unit, and takes the nearer neighbour or the
// weighted sum of both. A resize that cannot be put that way is left to the shared Rules.
#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/recipes/resampling.hpp"
#include "ethos_u/lowering/recipes/rescales.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"
#include "ethos_u85/lowering/lowering.hpp"

#include <bit>
#include <numeric>

namespace carina::ethos_u85 {
namespace {

using Kind = OperatorKind;
using Sampling = IntegerSettings::Sampling;
using Samplings = std::array<Sampling, 2>;

constexpr int max_unit = 2048, max_shrink = 16;
constexpr int plain_shift = 16; ///< Of the output's scale, for a factor of 1.

Sampling in_lowest_terms(Sampling s) {
    const int common = std::gcd(std::gcd(s.unit, s.step), s.offset);
    return {s.unit / common, s.step / common, s.offset / common};
}

/// The reference kernel for int8 and int16 steps in 1024ths. That for uint8 works in floats, which
/// agree where the step is a short binary fraction.
std::optional<Sampling> bilinear_sampling(const Node& node, size_t axis) {
    constexpr int unit = 1024, shortest_fraction = unit / 16;
    const Attributes& options = node.attributes();
    const int corner = options.align_corners && node.output().shape[axis] > 1 ? 1 : 0;
    const int64_t from = node.input().shape[axis] - corner, to = node.output().shape[axis] - corner;
    const int64_t step = (unit * from + to / 2) / to;
    if (step >= int64_t{max_shrink} * unit ||
        (options.align_corners && options.half_pixel_centres) ||
        (node.input().type == DataType::UInt8 &&
         (step * to != unit * from || step % shortest_fraction != 0))) {
        return std::nullopt;
    }
    return Sampling{unit, static_cast<int>(step),
                    options.half_pixel_centres ? static_cast<int>(step) / 2 - unit / 2 : 0};
}

/// The reference kernel works in floats, so this is held against the sources that it picks.
std::optional<Sampling> nearest_sampling(const Node& node, size_t axis) {
    const Attributes& options = node.attributes();
    const int corner = options.align_corners && node.output().shape[axis] > 1 ? 1 : 0;
    const int from = node.input().shape[axis] - corner, to = node.output().shape[axis] - corner;
    const Sampling s{2 * to, 2 * from,
                     (options.half_pixel_centres ? from : 0) - (options.align_corners ? 0 : to)};
    const std::vector<int> sources = nearest_sources(node, axis);
    for (int64_t output = 0; output < std::ssize(sources); ++output) {
        if (sources[output] != std::min<int64_t>((output * s.step + s.offset + to) / s.unit,
                                                 node.input().shape[axis] - 1)) {
            return std::nullopt;
        }
    }
    return s;
}

bool is_legal(const Sampling& s, int inputs, int outputs) {
    const int64_t last = int64_t{outputs - 1} * s.step + s.offset;
    return s.unit <= max_unit && s.step > 0 && s.step / s.unit < max_shrink &&
           s.offset >= -s.unit && last < int64_t{inputs} * s.unit && last < INT32_MAX / 2;
}

std::optional<Samplings> samplings_of(const Node& node) {
    const Tensor &input = node.input(), &output = node.output();
    if (input.shape.size() != 4 || output.shape.size() != 4 || input.dynamic || output.dynamic ||
        output.elements() == 0 || input.elements() == 0 ||
        std::max(std::ranges::max(input.shape), std::ranges::max(output.shape)) > max_extent) {
        return std::nullopt;
    }
    Samplings both;
    for (const size_t axis : {1, 2}) {
        const std::optional<Sampling> found =
            node.on_bare_integers()
                ? node.op.integer.sampling[axis - 1]
                : (node.op.kind == Kind::ResizeBilinear ? bilinear_sampling
                                                        : nearest_sampling)(node, axis);
        if (!found) {
            return std::nullopt;
        }
        // TOSA's sums count in its own units.
        both[axis - 1] = node.op.integer.bilinear ? *found : in_lowest_terms(*found);
        if (!is_legal(both[axis - 1], input.shape[axis], output.shape[axis])) {
            return std::nullopt;
        }
    }
    return both;
}

bool applies(const Node& node) {
    return node.input().shape != node.output().shape && samplings_of(node);
}

void emit_resize(Builder& builder, const Node& node, const View& output, Arithmetic arithmetic,
                 std::optional<code::Rounding> rounding = {}) {
    const bool bilinear = node.op.kind == Kind::ResizeBilinear || node.op.integer.bilinear;
    arithmetic.output_scale.shift += plain_shift;
    arithmetic.wide_accumulator = node.input().type == DataType::Int16;
    builder.emit(TaskKind::Other, {}, {builder.read(node.input_id())}, output,
                 varied(std::move(arithmetic),
                        {.opcode = bilinear ? code::Resize::Bilinear : code::Resize::Nearest,
                         .rounding = rounding.value_or(code::Rounding::Natural),
                         .sampling = samplings_of(node).value_or(Samplings{})}));
}

void lower_nearest(Builder& builder, const Node& node) {
    emit_resize(builder, node, builder.write(node.output_id()), {});
}

void lower_bilinear(Builder& builder, const Node& node) {
    const auto [rows, columns] = samplings_of(node).value_or(Samplings{});
    Arithmetic mean;
    mean.output_scale.shift = std::countr_zero(static_cast<unsigned>(rows.unit * columns.unit));
    emit_resize(builder, node, builder.write(node.output_id()), mean, code::Rounding::Symmetric);
}

/// The output stage has no multiplier here, so it takes only a RESCALE that is a shift.
void lower_integers(Builder& builder, const Node& node) {
    const IntegerSettings& settings = node.op.integer;
    Arithmetic stage = output_stage(settings);
    const int shift = stage.output_scale.shift - std::countr_zero(stage.output_scale.multiplier);
    if (std::has_single_bit(stage.output_scale.multiplier) && shift >= 0 &&
        shift + plain_shift < 64 && !settings.result.rounds_twice && stage.output_zero_point == 0) {
        stage.output_scale = {1, shift};
        emit_resize(builder, node, builder.write(node.output_id()), stage);
        return;
    }
    const View sums = builder.temporary(DataType::Int32, shape4_of(node.output().shape));
    emit_resize(builder, node, sums, {});
    finish(builder, node, sums);
}

} // namespace

void add_resizes(Rules& all) {
    const auto add = [&](Kind kind, const char* operators, const char* method, size_t constraints,
                         void (*lower)(Builder&, const Node&)) {
        const auto shared = std::ranges::find_if(
            all, [&](const Rule& rule) { return rule.operators == operators; });
        Rule rule{.operators = operators,
                  .kinds = {kind},
                  .method = method,
                  .applies = applies,
                  .constraints = shared->constraints,
                  .lower = lower};
        rule.constraints.resize(std::min(constraints, rule.constraints.size()));
        shared->operators += ", by other factors";
        shared->method =
            "Interleaved copies or depthwise convolutions, as far as these constraints allow.";
        return all.insert(kind == Kind::ResizeBilinear ? first_for(all, kind) : shared,
                          std::move(rule));
    };
    add(Kind::ResizeNearest, "RESIZE_NEAREST_NEIGHBOR",
        "One job, for any factor above 1/16 whose numerator is at most 1024.", 2, lower_nearest);
    add(Kind::ResizeBilinear, "RESIZE_BILINEAR",
        "One job, for any factor above 1/16. For uint8, the step between samples is a multiple of "
        "1/16.",
        2, lower_bilinear);
    add(Kind::IntegerResize, "TOSA: RESIZE (nearest)", "One job.", SIZE_MAX, lower_integers)
        ->applies = [](const Node& node) { return !node.op.integer.bilinear && applies(node); };
    add(Kind::IntegerResize, "TOSA: RESIZE (bilinear)",
        "One job, and a second unless its RESCALE is a shift.", SIZE_MAX, lower_integers)
        ->applies = [](const Node& node) { return node.op.integer.bilinear && applies(node); };
}

} // namespace carina::ethos_u85
