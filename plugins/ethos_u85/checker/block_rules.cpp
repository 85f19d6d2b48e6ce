// Blocks, micro-blocks and the fixed buffers that hold them. The chip is not known to check any.
#include "ethos_u85/checker/operation_rules.hpp"
#include "ethos_u85/job_data.hpp"

namespace carina::ethos_u85::decoded {
namespace {

class BlockRules : KernelRules {
public:
    BlockRules(const Accelerator& accelerator, const KernelOperation& kernel, Findings& findings)
        : KernelRules(kernel, findings), accelerator_(accelerator), opcode_(kernel.opcode),
          block_(kernel.block) {}

    void check() {
        require(suits_micro_block(), Rule::Block, "it cannot have the micro-block {}x{}",
                height_of(kernel_.micro_block), width_of(kernel_.micro_block));
        require(block_.c % brick_depth == 0 || block_.c >= kernel_.size.c, Rule::Block,
                "the block depth {} is no multiple of 16 and does not cover all {} channels",
                block_.c, kernel_.size.c);
        opcode_.command == Command::Resize ? resize() : multiples();
        stored_block();
        if (opcode_.has_window()) {
            buffers();
        }
    }

private:
    [[nodiscard]] bool suits_micro_block() const {
        const bool deep = accelerator_.is_deep(kernel_.micro_block),
                   small = accelerator_.macs <= 256;
        if (accelerator_.macs == 512 || opcode_.is_elementwise()) {
            return true;
        }
        switch (mode_of(opcode_)) {
        case JobMode::Convolution:
            return !small || !deep ||
                   (kernel_.ifm.element_bytes == 2 && kernel_.y.span == 1 && kernel_.x.span == 1 &&
                    !kernel_.part_kernel_first);
        case JobMode::MatrixProduct: return deep != small;
        case JobMode::ReduceSum: return !deep;
        case JobMode::Resize: return small || !deep;
        case JobMode::PoolNone: return kernel_.keeps_accumulators || deep == small;
        default: return deep == (small && kernel_.ifm.element_bytes == 1);
        }
    }

    void multiples() {
        const int height = height_of(kernel_.micro_block), width = width_of(kernel_.micro_block);
        const int depth =
            opcode_.is_elementwise() ? brick_depth : accelerator_.depth_of(kernel_.micro_block);
        require(block_.h % height == 0 && block_.w % width == 0 && block_.c % depth == 0,
                Rule::Block, "the block {}x{}x{} is no multiple of {}x{}x{}", block_.h, block_.w,
                block_.c, height, width, depth);
    }

    void resize() {
        const int slot_pixels =
            accelerator_.chain_slot_bytes / (brick_depth * kernel_.ifm.element_bytes);
        const int widest = std::max(1, divide_up((slot_pixels - 2) * kernel_.columns.unit + 1,
                                                 std::max(kernel_.columns.step, 1)));
        require(block_.h == 1 && block_.w <= widest && block_.c <= brick_depth, Rule::Block,
                "the block is {}x{}x{}; the limit is 1x{}x16", block_.h, block_.w, block_.c,
                widest);
    }

    void stored_block() {
        const std::array sizes{block_.h, block_.w, block_.c};
        const std::array<int, 3> axes = stored_axes(kernel_.transpose);
        require(sizes[axes[0]] <= 128 && sizes[axes[1]] <= 128 &&
                    (axes[2] == 2 || !kernel_.ofm.bricks || sizes[axes[2]] % brick_depth == 0),
                Rule::Block, "the block cannot be stored as {}x{}x{}", sizes[axes[0]],
                sizes[axes[1]], sizes[axes[2]]);
        require(kernel_.reverse != code::Reverse::Depth || block_.c <= brick_depth, Rule::Block,
                "with reversed channels, the block is at most 16 deep");
    }

    [[nodiscard]] int64_t input_bytes() const {
        const Operand& ifm = kernel_.ifm;
        const int slice = opcode_.sums_depth() ? kernel_.slice_depth(accelerator_) : block_.c;
        const int slice_bytes = slice * ifm.element_bytes, unit_bytes = slice_bytes <= 16   ? 16
                                                                        : slice_bytes <= 32 ? 32
                                                                                            : 64;
        // The buffer's units are as near to squares as can be, or lie as a 1x4 micro-block does.
        const int row_bytes =
            accelerator_.macs == 512
                ? 64
                : std::min(accelerator_.macs / 4, accelerator_.macs == 1024 ? 128 : 256);
        const int pixels = std::max(row_bytes / unit_bytes, 1);
        const int unit_height =
            pixels == 16                                                              ? 4
            : pixels == 8 || (pixels == 4 && kernel_.micro_block != MicroBlock::M1x4) ? 2
                                                                                      : 1;
        const bool is_whole = !opcode_.sums_depth() && blocks_of(kernel_).count() == 1;
        const auto span = [&](const Axis& axis, int outputs, int real) {
            const int reach = (outputs - 1) * axis.stride + std::min(axis.span, sub_kernel_span);
            const int inputs = kernel_.upscale == Upscale::None ? reach : divide_up(reach, 2);
            return is_whole ? std::min(inputs, real) : inputs;
        };
        const int channels = opcode_.sums_depth() || is_whole ? std::min(slice, ifm.depth) : slice;
        return int64_t{round_up(span(kernel_.y, block_.h, ifm.height), unit_height)} *
               round_up(span(kernel_.x, block_.w, ifm.width), pixels / unit_height) *
               round_up(channels * ifm.element_bytes, unit_bytes);
    }

    void buffers() {
        const int64_t accumulators = int64_t{block_.h} * block_.w *
                                     round_up(block_.c, brick_depth) *
                                     (kernel_.accumulator_bits == 48 ? 8 : 4);
        require(accumulators <= accelerator_.accumulator_buffer_bytes, Rule::Block,
                "the block {}x{}x{} needs {} bytes of accumulators, and there are {}", block_.h,
                block_.w, block_.c, accumulators, accelerator_.accumulator_buffer_bytes);
        const int64_t inputs = kernel_.ifm.exists() ? input_bytes() : 0;
        require(inputs <= accelerator_.input_buffer_bytes, Rule::Block,
                "the block {}x{}x{} needs {} bytes of input buffer, and there are {}", block_.h,
                block_.w, block_.c, inputs, accelerator_.input_buffer_bytes);
    }

    const Accelerator& accelerator_;
    Opcode opcode_;
    const Shape4& block_;
};

} // namespace

void check_block(const Accelerator& accelerator, const KernelOperation& kernel,
                 Findings& findings) {
    BlockRules(accelerator, kernel, findings).check();
}

} // namespace carina::ethos_u85::decoded
