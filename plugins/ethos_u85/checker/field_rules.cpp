// The limits of a kernel's fields, and the combinations whose effect no reference states.
#include "ethos_u85/checker/operation_rules.hpp"

namespace carina::ethos_u85::decoded {
namespace {

using code::Activation, code::Elementwise, code::Pool;

constexpr int max_stride = 3, max_pad_after = 128, max_average = 8, max_arg_max = 32768;

class FieldRules : KernelRules {
public:
    FieldRules(const KernelOperation& kernel, Findings& findings)
        : KernelRules(kernel, findings), opcode_(kernel.opcode), ifm_(kernel.ifm),
          ifm2_(kernel.ifm2), ofm_(kernel.ofm) {}

    void check() {
        inputs();
        output();
        order();
        if (!kernel_.keeps_accumulators) {
            output_stage();
        }
        if (opcode_.has_window()) {
            axis(kernel_.y, "row");
            axis(kernel_.x, "column");
            window();
            accumulators();
            opcode_.command == Command::Pool ? pool() : convolution();
            return;
        }
        require(kernel_.upscale == Upscale::None && kernel_.global_scale &&
                    kernel_.start == code::Start::Nothing && !kernel_.keeps_accumulators,
                Rule::FieldRange,
                "it needs the global scale, and cannot upscale or share accumulators");
        opcode_.is_elementwise() ? elementwise() : resize();
    }

private:
    void inputs() {
        require(ifm_.exists() || opcode_.is(Pool::None), Rule::FieldRange, "it has no IFM");
        require(!ifm_.is_scalar || (ifm2_.exists() && !ifm2_.is_scalar), Rule::FieldRange,
                "it has no operand but a scalar");
        const int widest =
            opcode_.is_elementwise() || opcode_.is(Pool::Max, Pool::Min, Pool::ReduceSum) ? 4 : 2;
        require(!ifm_.exists() || ifm_.element_bytes <= widest, Rule::Types,
                "it cannot read {} bits", ifm_.bits());
        for (const Operand* input : {&ifm_, &ifm2_}) {
            if (!input->exists()) {
                continue;
            }
            const bool is_uint16 = !input->is_signed && input->element_bytes == 2;
            require(input->is_signed || input->element_bytes == 1 || opcode_.is_elementwise(),
                    Rule::Types, "it cannot read uint{}", input->bits());
            const int zero_point = input->zero_point;
            require(input->element_bytes == 1
                        ? zero_point >= input->lowest() && zero_point <= input->highest()
                        : zero_point == 0 || (is_uint16 && zero_point == 32768),
                    Rule::ZeroPoint, "an input of {} bits cannot have the zero point {}",
                    input->bits(), zero_point);
            require(!input->is_scalar ||
                        (kernel_.scalar >= input->lowest() && kernel_.scalar <= input->highest()),
                    Rule::FieldRange, "the scalar {} does not fit its type", kernel_.scalar);
        }
    }

    void output() {
        require(kernel_.keeps_accumulators != ofm_.exists(), Rule::KeptAccumulators,
                "it must either keep its accumulators or have an OFM");
        require(ofm_.element_bytes < 8 || kernel_.accumulator_bits == 48 || !opcode_.has_window(),
                Rule::Types, "a 64-bit OFM needs 48-bit accumulators");
        const int multiplier_bits =
            kernel_.accumulator_bits == 48 && opcode_.has_window() ? 15 : 31;
        require(ofm_.scaler.multiplier >>
                        (kernel_.global_scale && ofm_.exists() ? multiplier_bits : 31) ==
                    0,
                Rule::FieldRange, "the multiplier {} has more than {} bits", ofm_.scaler.multiplier,
                multiplier_bits);
    }

    void order() {
        using code::Transpose;
        const bool transposes = kernel_.transpose != Transpose::HWC,
                   reverses = kernel_.reverse != code::Reverse::None;
        require(kernel_.keeps_order() || (transposes != reverses && !ofm_.is_chained()),
                Rule::UnknownBehaviour,
                "it cannot both transpose and reverse, or do either in a chain");
        require(!transposes || (ofm_.element_bytes < 8 &&
                                (opcode_.has_window() || (opcode_.is_elementwise() &&
                                                          (kernel_.transpose == Transpose::HCW ||
                                                           kernel_.transpose == Transpose::CHW)))),
                Rule::UnknownBehaviour, "it is not known to transpose in this way");
        require(!reverses || (!opcode_.is_elementwise() &&
                              (kernel_.reverse != code::Reverse::Depth || !ofm_.bricks)),
                Rule::UnknownBehaviour, "it is not known to reverse in this way");
    }

    void output_stage() {
        const FeatureMap type = kernel_.clamped_type();
        const int zero_point = ofm_.zero_point, low = kernel_.clamp_min, high = kernel_.clamp_max;
        require(type.is_signed ? zero_point >= INT8_MIN && zero_point <= INT8_MAX
                               : zero_point <= UINT8_MAX || zero_point == 32768,
                Rule::ZeroPoint, "the OFM cannot have the zero point {}", zero_point);
        require(!kernel_.clamps || (low <= high && low >= type.lowest() && high <= type.highest()),
                Rule::FieldRange, "the clamp {}..{} is no range within {}..{}", low, high,
                type.lowest(), type.highest());
        const Activation function = kernel_.activation;
        if (function == Activation::None) {
            return;
        }
        const int entry_bytes =
            function <= Activation::Int8ToInt8                                            ? 1
            : function == Activation::Int8ToInt32 || function == Activation::Int16ToInt32 ? 4
                                                                                          : 2;
        require(ofm_.element_bytes == entry_bytes, Rule::Types,
                "its table has entries of {} bits, and its OFM {}", 8 * entry_bytes, ofm_.bits());
        require(kernel_.table_slots().end <= table_slot_count, Rule::FieldRange,
                "there is no table {} of this size", kernel_.table_number);
        require(
            !kernel_.has_curve() ||
                (zero_point == 0 && (!kernel_.clamps || (low == INT16_MIN && high == INT16_MAX))),
            Rule::UnknownBehaviour,
            "tanh and sigmoid are not known with a zero point or a narrower clamp");
    }

    void axis(const Axis& axis, std::string_view line) {
        require(axis.stride <= max_stride, Rule::UnknownBehaviour,
                "the {} stride is {}; at most {} is known to work", line, axis.stride, max_stride);
        require(axis.pad_after <= max_pad_after, Rule::FieldRange,
                "{} {}s of padding follow the IFM; the limit is {}", axis.pad_after, line,
                max_pad_after);
        require(axis.extent >= 1, Rule::FieldRange, "the padding leaves no real {}", line);
        require(axis.dilation == 1 || (opcode_.has_weights() && axis.span % 2 == 1),
                Rule::FieldRange, "{} {}s cannot be dilated by 2 here", axis.span, line);
        require(axis.stride == 1 || kernel_.upscale == Upscale::None, Rule::FieldRange,
                "the {} stride is {}; upscaling needs 1", line, axis.stride);
        const bool shares = kernel_.keeps_accumulators || kernel_.start != code::Start::Nothing;
        require(!opcode_.is(Pool::Max, Pool::Min, Pool::Average) || shares ||
                    std::max(axis.pad_before, axis.pad_after) < axis.span,
                Rule::UnknownBehaviour, "all the {}s of a window are padding", line);
    }

    void window() {
        const bool convolves = opcode_.is(code::Conv::WeightStream);
        require(int64_t{kernel_.y.span} * kernel_.x.span <= max_window_positions, Rule::FieldRange,
                "the kernel spans {}x{}; the limit is {} positions", kernel_.y.span, kernel_.x.span,
                max_window_positions);
        require(!kernel_.split_4x4, Rule::UnknownBehaviour, "the 4x4 kernel split is not known");
        require(convolves ||
                    !(kernel_.part_kernel_first || kernel_.fast_weights || kernel_.sparse_weights),
                Rule::UnknownBehaviour, "only CONV has other orders and formats of weights");
        require(kernel_.upscale == Upscale::None ||
                    (convolves && kernel_.upscale == Upscale::Zeros),
                Rule::UnknownBehaviour, "only CONV is known to upscale, and only with zeros");
    }

    void accumulators() {
        if (kernel_.start == code::Start::Ifm2) {
            require(ifm2_.in_memory() && ifm2_.is_signed &&
                        ifm2_.element_bytes == (kernel_.accumulator_bits == 48 ? 8 : 4) &&
                        !opcode_.is(code::Conv::Ifm2Weights),
                    Rule::Types, "{}-bit accumulators cannot start from this IFM2",
                    kernel_.accumulator_bits);
        }
    }

    [[nodiscard]] bool is_one_pixel() const {
        return kernel_.y.span == 1 && kernel_.x.span == 1 && !kernel_.padded();
    }

    void convolution() {
        require(kernel_.keeps_accumulators || kernel_.global_scale != opcode_.has_weights(),
                Rule::UnknownBehaviour,
                "only weights from a stream are known with a scale for each channel, and only "
                "those from IFM2 with the global one");
        if (!opcode_.has_weights()) {
            require(is_one_pixel() && ifm2_.in_memory(), Rule::FieldRange,
                    "it needs a 1x1 kernel, and IFM2 in memory");
            require(ifm2_.element_bytes == ifm_.element_bytes, Rule::Types,
                    "its operands have {} and {} bits", ifm_.bits(), ifm2_.bits());
        }
    }

    void pool() {
        const int height = kernel_.y.span, width = kernel_.x.span;
        const Scaler& scaler = ofm_.scaler;
        if (opcode_.is(Pool::Average)) {
            require(std::max(height, width) <= max_average, Rule::FieldRange,
                    "the kernel is {0}x{1}; the limit is {2}x{2}", height, width, max_average);
            require(kernel_.global_scale && kernel_.start == code::Start::Nothing &&
                        !kernel_.keeps_accumulators,
                    Rule::UnknownBehaviour,
                    "it is not known with a scale stream or with shared accumulators");
        } else if (opcode_.is(Pool::ReduceSum)) {
            require(is_one_pixel() && kernel_.size.c == 1, Rule::FieldRange,
                    "it needs a 1x1 kernel and one output channel");
            require(kernel_.accumulator_bits == 32, Rule::Types,
                    "it gives zeros with 48-bit accumulators");
        } else if (opcode_.is(Pool::ArgMaxX, Pool::ArgMaxY)) {
            const bool along_x = opcode_.is(Pool::ArgMaxX);
            require((along_x ? height : width) == 1 &&
                        (along_x ? kernel_.size.w : kernel_.size.h) == 1 &&
                        height * int64_t{width} <= max_arg_max && !kernel_.padded(),
                    Rule::FieldRange, "its kernel must span one whole axis of at most {}",
                    max_arg_max);
            require(kernel_.global_scale && scaler.multiplier == 1 && scaler.shift == 16 &&
                        scaler.rounding == code::Rounding::Down &&
                        kernel_.start == code::Start::Nothing && !kernel_.keeps_accumulators,
                    Rule::UnknownBehaviour, "it is only known alone, with a downward shift by 16");
        } else if (opcode_.is(Pool::None)) {
            require(kernel_.start != code::Start::Nothing || kernel_.keeps_accumulators,
                    Rule::UnknownBehaviour, "it has no input");
        }
    }

    void elementwise() {
        require(!ifm2_.exists() || ifm2_.element_bytes == ifm_.element_bytes, Rule::Types,
                "its operands have {} and {} bits", ifm_.bits(), ifm2_.bits());
        require(!opcode_.is(Elementwise::Clz, Elementwise::Div) || ifm_.element_bytes == 4,
                Rule::Types, "it needs 32-bit operands");
        const bool is_uint16 = !ifm_.is_signed && ifm_.element_bytes == 2;
        const bool unscaled =
            ifm_.element_bytes == 4 || is_uint16 ||
            opcode_.is(Elementwise::Mul, Elementwise::Shr, Elementwise::Shl, Elementwise::Lsr);
        for (const Scaler& scaler : {ifm_.scaler, ifm2_.scaler}) {
            require(scaler.multiplier <= INT32_MAX, Rule::FieldRange,
                    "an operand's multiplier {} has more than 31 bits", scaler.multiplier);
            require(!unscaled || scaler.is_one(), Rule::UnknownBehaviour,
                    "these operands cannot be scaled");
        }
        const bool scales =
            opcode_.is(Elementwise::Add, Elementwise::Sub, Elementwise::Mul, Elementwise::Min,
                       Elementwise::Max, Elementwise::Abs, Elementwise::LeakyRelu);
        require(scales || ofm_.scaler.is_one(), Rule::UnknownBehaviour,
                "it is only known with a scale of 1");
    }

    void resize() {
        require(ifm_.zero_point == 0, Rule::ZeroPoint, "the IFM has the zero point {}; expected 0",
                ifm_.zero_point);
        require(ofm_.scaler.multiplier == 1 && ofm_.scaler.shift >= 16, Rule::UnknownBehaviour,
                "it is only known with a shift by 16 or more");
        require(ifm_.element_bytes == 1 || kernel_.accumulator_bits == 48 ||
                    opcode_.is(code::Resize::Nearest),
                Rule::Types, "16-bit sums need 48-bit accumulators");
        sampling(kernel_.rows, kernel_.size.h, kernel_.block.h, "row");
        sampling(kernel_.columns, kernel_.size.w, kernel_.block.w, "column");
        require(kernel_.columns.last < ifm_.width, Rule::FieldRange,
                "its last column is {}, but no sample reaches beyond {}", kernel_.columns.last,
                ifm_.width - 1);
    }

    void sampling(const Sampling& axis, int outputs, int block, std::string_view line) {
        require(axis.step > 0 && axis.step_remainder < axis.unit && axis.offset >= -axis.unit &&
                    axis.offset < axis.unit,
                Rule::FieldRange, "{}s cannot have the scale {}/{} and the offset {}", line,
                axis.unit, axis.step, axis.offset);
        require(axis.block_quotient == (block - 1) * axis.step / axis.unit &&
                    axis.block_remainder == (block - 1) * axis.step % axis.unit,
                Rule::FieldRange, "the step between blocks of {}s does not match the scale", line);
        require(axis.source(outputs - 1) <= axis.last, Rule::UnknownBehaviour,
                "it samples beyond the last {}", line);
    }

    Opcode opcode_;
    const Operand &ifm_, &ifm2_, &ofm_;
};

} // namespace

void KernelRules::report(Rule rule, fmt::string_view text, fmt::format_args values) {
    findings_.add(rule, fmt::format("{}: {}", name_of(kernel_.opcode), fmt::vformat(text, values)));
}

void check_fields(const KernelOperation& kernel, Findings& findings) {
    FieldRules(kernel, findings).check();
}

} // namespace carina::ethos_u85::decoded
