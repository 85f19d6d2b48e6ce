// The compiler lays out SHRAM, and the chip does not check it. From the bottom: the output buffer,
// the input buffers, free banks, the accumulators, the tables. Every buffer has two copies.
#include "ethos_u55_u65/checker/operation_rules.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace carina::ethos_u::decoded {
namespace {

int banks_for(int bytes, int granule) {
    return round_up(2 * divide_up(bytes, shram::bank_bytes), granule);
}

int input_block_size(const Axis& axis, Upscale upscale, int block, int micro_block) {
    const int span = (block - 1) * axis.stride + std::min(axis.span, sub_kernel_span) +
                     (upscale == Upscale::Nearest ? 1 : 0);
    return round_up(upscale == Upscale::None ? span : divide_up(span, 2), micro_block);
}

int input_banks(const Accelerator& accelerator, const KernelOperation& kernel) {
    const int element = kernel.ifm.element_bytes;
    const int height =
        input_block_size(kernel.y, kernel.upscale, kernel.block_height, accelerator.micro_height);
    const int width =
        input_block_size(kernel.x, kernel.upscale, kernel.block_width, accelerator.micro_width);
    const int slice = std::min(kernel.ifm.depth, kernel.slice_depth());
    const int depth =
        sums_depth(kernel.kind) ? round_up(slice, element == 2 ? 4 : 8) : kernel.block_depth;
    return banks_for(height * width * round_up(depth * element, 8),
                     element == 4 ? accelerator.input_32_granule : accelerator.input_granule);
}

int accumulator_banks(const Accelerator& accelerator, const KernelOperation& kernel) {
    const bool wide = kernel.accumulator == code::Accumulator::Bits40;
    // A micro-block of two rows turns into one row of four where there is only one.
    const bool one_row =
        accelerator.micro_height == 2 && kernel.ofm.height == 1 && kernel.y.span == 1;
    const int height = one_row ? 1 : kernel.block_height;
    return banks_for(height * kernel.block_width * round_up(kernel.block_depth, 8) * (wide ? 5 : 4),
                     wide ? accelerator.accumulator_40_granule : accelerator.accumulator_granule);
}

void check_second_input(const KernelOperation& kernel, int banks, Findings& findings) {
    const int start = kernel.ifm2_ib_start;
    const bool placed =
        start % 2 == 0 && start >= shram::output_banks + banks && start <= kernel.ib_end;
    if (!placed || start + banks > kernel.ib_end) {
        findings.add(placed && kernel.ifm2.elements() == 1 ? Rule::SecondInputBuffer
                                                           : Rule::ShramLayout,
                     fmt::format("each input needs {} banks, but IFM2_IB_START is {} and "
                                 "IFM_IB_END is {}",
                                 banks, start, kernel.ib_end));
    }
}

} // namespace

void check_shram(const Accelerator& accelerator, const KernelOperation& kernel,
                 Findings& findings) {
    const int top = accelerator.top_bank(kernel.uses_table());
    const int inputs = input_banks(accelerator, kernel);
    const bool elementwise = is_elementwise(kernel.kind);
    const int accumulators = elementwise ? 0 : accumulator_banks(accelerator, kernel);
    if (kernel.ib_end % 2 != 0 || kernel.ab_start % 2 != 0 ||
        shram::output_banks + inputs > kernel.ib_end || kernel.ib_end > kernel.ab_start ||
        kernel.ab_start + accumulators > top) {
        findings.add(Rule::ShramLayout,
                     fmt::format("the block {}x{}x{} needs {} input banks from bank {} and {} "
                                 "accumulator banks below bank {}, at even bounds, but IFM_IB_END "
                                 "is {} and AB_START is {}",
                                 kernel.block_height, kernel.block_width, kernel.block_depth,
                                 inputs, shram::output_banks, accumulators, top, kernel.ib_end,
                                 kernel.ab_start));
    } else if (kernel.reads_ifm2) {
        check_second_input(kernel, inputs, findings);
    } else if (elementwise && !kernel.binary() &&
               shram::output_banks + 2 * inputs > kernel.ib_end) {
        findings.add(Rule::SecondInputBuffer,
                     fmt::format("a unary operation is only sure to work with room for two inputs "
                                 "of {} banks, but IFM_IB_END is {}",
                                 inputs, kernel.ib_end));
    }
}

} // namespace carina::ethos_u::decoded
