// The limits of a kernel's fields, and the combinations whose effect no reference states.
#include "ethos_u55_u65/checker/operation_rules.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace carina::ethos_u::decoded {
namespace {

constexpr int max_stride = 3, max_pad_after = 128;
constexpr int max_weighted_height = 64, max_weighted_area = 4096;
constexpr int max_pool_height = 256, max_padded_average = 8;
constexpr uint32_t max_narrow_multiplier = 0xFFFF;

class FieldRules {
public:
    FieldRules(const Accelerator& accelerator, const KernelOperation& kernel, Findings& findings)
        : accelerator_(accelerator), kernel_(kernel), ifm_(kernel.ifm), ofm_(kernel.ofm),
          findings_(findings) {}

    void check() {
        depths();
        block();
        types();
        zero_points();
        activation();
        if (is_elementwise(kernel_.kind)) {
            require(kernel_.upscale == Upscale::None, Rule::FieldRange, "it cannot upscale");
            elementwise_scaling();
            return;
        }
        axis(kernel_.y, "row");
        axis(kernel_.x, "column");
        window();
        accumulator();
        if (has_weights(kernel_.kind)) {
            weighted_kernel();
        } else {
            pool_kernel();
            pool_scaling();
        }
    }

private:
    template <class... Values>
    void require(bool holds, Rule rule, fmt::format_string<const Values&...> text,
                 const Values&... values) {
        if (!holds) [[unlikely]] {
            report(rule, text, fmt::make_format_args(values...));
        }
    }

    void report(Rule rule, fmt::string_view text, fmt::format_args values) {
        findings_.add(
            rule, fmt::format("{}: {}", operation_name(kernel_.kind), fmt::vformat(text, values)));
    }

    void depths() {
        require(sums_depth(kernel_.kind) || ifm_.depth == ofm_.depth, Rule::FieldRange,
                "the IFM has {} channels and the OFM {}; they must be equal", ifm_.depth,
                ofm_.depth);
        require(kernel_.kind != TaskKind::ReduceSum || ofm_.depth == 1, Rule::FieldRange,
                "the OFM has {} channels; expected 1", ofm_.depth);
    }

    void block() {
        const int height = kernel_.block_height, width = kernel_.block_width;
        const int depth = kernel_.block_depth;
        require(height % accelerator_.micro_height == 0 && width % accelerator_.micro_width == 0 &&
                    depth % accelerator_.micro_depth == 0,
                Rule::Block, "the block {}x{}x{} is no multiple of the micro-block {}x{}x{}",
                height, width, depth, accelerator_.micro_height, accelerator_.micro_width,
                accelerator_.micro_depth);
        require(depth % brick_depth == 0 || depth >= ofm_.depth, Rule::Block,
                "the block depth {} is no multiple of 16 and does not cover all {} channels", depth,
                ofm_.depth);
    }

    void axis(const Axis& axis, std::string_view line) {
        require(axis.stride <= max_stride, Rule::UnknownBehaviour,
                "the {} stride is {}; at most {} is known to work", line, axis.stride, max_stride);
        require(axis.pad_after <= max_pad_after, Rule::FieldRange,
                "{} {}s of padding follow the IFM; the limit is {}", axis.pad_after, line,
                max_pad_after);
        require(axis.extent >= 1, Rule::FieldRange, "the padding leaves no real {}", line);
        require(axis.dilation == 1 || (has_weights(kernel_.kind) && axis.span % 2 == 1),
                Rule::FieldRange, "{} {}s cannot be dilated by 2 here", axis.span, line);
        require(axis.stride == 1 || kernel_.upscale == Upscale::None, Rule::FieldRange,
                "the {} stride is {}; upscaling needs 1", line, axis.stride);
        require(has_weights(kernel_.kind) || std::max(axis.pad_before, axis.pad_after) < axis.span,
                Rule::UnknownBehaviour, "all the {}s of a window are padding", line);
    }

    void window() {
        const bool convolution = kernel_.kind == TaskKind::Convolution;
        require(!kernel_.split_4x4, Rule::UnknownBehaviour, "the 4x4 kernel split is not known");
        require(convolution || !kernel_.part_kernel_first, Rule::UnknownBehaviour,
                "only CONV is known to run part-kernel-first");
        require(convolution || kernel_.upscale != Upscale::Zeros, Rule::UnknownBehaviour,
                "only CONV is known to upscale with zeros");
    }

    void accumulator() {
        require(kernel_.accumulator != code::Accumulator::Float16, Rule::UnknownBehaviour,
                "the float accumulator is not known");
        const bool may_be_wide =
            ifm_.element_bytes == 2 && (has_weights(kernel_.kind) || sums_depth(kernel_.kind));
        require(kernel_.accumulator != code::Accumulator::Bits40 || may_be_wide, Rule::Types,
                "40-bit accumulators are for the sums of CONV, DEPTHWISE and REDUCE_SUM over "
                "16-bit inputs");
    }

    void weighted_kernel() {
        const int height = kernel_.y.span, width = kernel_.x.span;
        require(int64_t{height} * width <= max_weighted_area, Rule::FieldRange,
                "the kernel spans {}x{}; the limit is {} positions", height, width,
                max_weighted_area);
        require(height <= max_weighted_height, Rule::TallKernel,
                "the kernel spans {} rows; only {} are sure to work", height, max_weighted_height);
        require(!kernel_.global_scale, Rule::UnknownBehaviour,
                "it is not known to work with the global scale");
    }

    void pool_kernel() {
        const int height = kernel_.y.span, width = kernel_.x.span;
        if (kernel_.kind == TaskKind::ReduceSum) {
            require(height == 1 && width == 1, Rule::FieldRange,
                    "the kernel is {}x{}; expected 1x1", height, width);
            require(!ifm_.bricks || ifm_.element_bytes != 4, Rule::Types,
                    "a 32-bit IFM must be NHWC");
            require(!ifm_.bricks || accelerator_.cores == 1, Rule::ReduceSumLayout,
                    "with two cores, only an NHWC IFM is sure to work");
        } else if (kernel_.kind == TaskKind::AveragePool && kernel_.padded()) {
            require(std::max(height, width) <= max_padded_average, Rule::FieldRange,
                    "the kernel is {0}x{1}; with padding the limit is {2}x{2}", height, width,
                    max_padded_average);
        } else {
            require(height <= max_pool_height && int64_t{height} * width <= max_window_positions,
                    Rule::FieldRange, "the kernel is {}x{}; the limit is {} rows and {} positions",
                    height, width, max_pool_height, max_window_positions);
        }
    }

    void pool_scaling() {
        if (kernel_.kind == TaskKind::MaxPool || kernel_.padded()) {
            require(kernel_.ofm_scale.is_one(), Rule::UnknownBehaviour,
                    "it is only known with a scale of 1, not {} >> {}",
                    kernel_.ofm_scale.multiplier, kernel_.ofm_scale.shift);
        } else {
            require(kernel_.global_scale, Rule::UnknownBehaviour,
                    "without padding, it is only known with the global scale");
        }
    }

    void elementwise_scaling() {
        const TaskKind kind = kernel_.kind;
        const bool adds = kind == TaskKind::Add || kind == TaskKind::Subtract;
        const bool wide_input = ifm_.element_bytes == 4;
        if (adds || kind == TaskKind::Multiply || kind == TaskKind::LeakyRelu ||
            kind == TaskKind::Abs) {
            require(kernel_.global_scale, Rule::UnknownBehaviour,
                    "it is only known with the global scale");
            const bool wide_output = ofm_.element_bytes == 4 && !kernel_.uses_table();
            require(kernel_.ofm_scale.multiplier == 1 || (!wide_input && !wide_output) ||
                        (wide_input && kind == TaskKind::Multiply),
                    Rule::UnknownBehaviour,
                    "with 32 bits in or out only a shift is known to work, not the multiplier {}",
                    kernel_.ofm_scale.multiplier);
        }
        if (!adds) {
            return;
        }
        const uint32_t first = kernel_.opa_scale.multiplier, second = kernel_.opb_scale;
        const bool narrow = kernel_.scale_mode == code::ScaleMode::Both16;
        require(!narrow || std::max(first, second) <= max_narrow_multiplier, Rule::FieldRange,
                "the operand scales are {} and {}; each must fit 16 bits", first, second);
        require(!wide_input || (narrow && first == 1 && second == 1), Rule::UnknownBehaviour,
                "32-bit operands cannot be scaled");
    }

    [[nodiscard]] bool types_are_legal() const {
        const bool wide_input = ifm_.element_bytes == 4, wide_output = ofm_.element_bytes == 4;
        const bool same =
            ifm_.element_bytes == ofm_.element_bytes && ifm_.is_signed == ofm_.is_signed;
        if ((wide_input && !ifm_.is_signed) || (wide_output && !ofm_.is_signed)) {
            return false;
        }
        switch (kernel_.kind) {
        case TaskKind::Convolution:
        case TaskKind::Depthwise: return !wide_input;
        case TaskKind::MaxPool: return !wide_input && same;
        case TaskKind::AveragePool:
            return !wide_input && (same || (kernel_.y.span == 1 && kernel_.x.span == 1));
        case TaskKind::CountLeadingZeros:
        case TaskKind::ShiftLeft: return wide_input && wide_output;
        case TaskKind::ShiftRight: return wide_input;
        default: return true;
        }
    }

    void types() {
        if (!types_are_legal()) {
            require(false, Rule::Types, "it cannot make {} from {}", type_name(ofm_),
                    type_name(ifm_));
        }
        const FeatureMap& ifm2 = kernel_.ifm2;
        if (kernel_.binary() &&
            (ifm2.element_bytes != ifm_.element_bytes || ifm2.is_signed != ifm_.is_signed)) {
            require(false, Rule::Types, "its operands are {} and {}; they must be alike",
                    type_name(ifm_), type_name(ifm2));
        }
        require(!kernel_.scalar || ifm_.element_bytes != 4, Rule::UnknownBehaviour,
                "a scalar is only known with 8 and 16 bits");
    }

    void zero_points() {
        for (const FeatureMap* input : {&ifm_, &kernel_.ifm2}) {
            require(input->element_bytes != 4 || input->zero_point == 0, Rule::ZeroPoint,
                    "a 32-bit input has the zero point {}; expected 0", input->zero_point);
        }
        // A 32-bit output may have one: the chip ignores it, as the published vectors show.
        require(kernel_.activation == code::Activation::None || kernel_.uses_table() ||
                    ofm_.zero_point == 0,
                Rule::ZeroPoint, "tanh or sigmoid has the zero point {}; expected 0",
                ofm_.zero_point);
    }

    void activation() {
        const int low = kernel_.clamp_min, high = kernel_.clamp_max;
        require(low <= high && low >= ofm_.lowest() && high <= ofm_.highest(), Rule::FieldRange,
                "the clamp {}..{} is no range within {}..{}", low, high, ofm_.lowest(),
                ofm_.highest());
        if (kernel_.uses_table()) {
            table();
            return;
        }
        require(kernel_.clip == code::Clip::AsOfm, Rule::FieldRange, "a clip range needs a table");
        require(kernel_.activation == code::Activation::None ||
                    (ofm_.element_bytes == 2 && ofm_.is_signed),
                Rule::UnknownBehaviour, "tanh and sigmoid are only known with an int16 OFM");
    }

    void table() {
        using code::Clip;
        const bool wide = ofm_.element_bytes == 4;
        const Clip own = ofm_.element_bytes == 2 ? Clip::Int16
                         : ofm_.is_signed        ? Clip::Int8
                                                 : Clip::UInt8;
        require((kernel_.clip == own || (kernel_.clip == Clip::AsOfm && !wide)) &&
                    (ofm_.is_signed || ofm_.element_bytes == 1),
                Rule::UnknownBehaviour, "a table is not known with clip range {} and this OFM",
                index_of(kernel_.clip));
        require(kernel_.clamp_min <= (wide ? INT8_MIN : ofm_.lowest()) &&
                    kernel_.clamp_max >= (wide ? INT8_MAX : ofm_.highest()),
                Rule::UnknownBehaviour, "a table is not known with the narrowed clamp {}..{}",
                kernel_.clamp_min, kernel_.clamp_max);
        const Range slots = kernel_.table_slots();
        require(slots.begin % slots.size() == 0, Rule::FieldRange,
                "a table of {} slots cannot start at slot {}", slots.size(), slots.begin);
    }

    const Accelerator& accelerator_;
    const KernelOperation& kernel_;
    const FeatureMap &ifm_, &ofm_;
    Findings& findings_;
};

} // namespace

void check_fields(const Accelerator& accelerator, const KernelOperation& kernel,
                  Findings& findings) {
    FieldRules(accelerator, kernel, findings).check();
}

} // namespace carina::ethos_u::decoded
