// Blocks, and the SHRAM that holds their inputs and accumulators.
#pragma once

#include "ethos_u55_u65/accelerator.hpp"
#include "ethos_u55_u65/registers.hpp"

#include <carina/performance.hpp>

namespace carina::ethos_u {

/// What the SHRAM layout of a job depends on, beside its block.
struct BufferNeeds {
    TaskKind kind = TaskKind::Convolution;
    Kernel kernel;
    int input_depth = 1, input_element_bytes = 1;
    int output_height = 1;
    int accumulator_bits = 32;
    bool scalar = false; ///< The second operand is in a register.
    bool table = false;
};

/// In banks.
struct ShramLayout {
    int input_end = 0, second_start = 0, accumulators_start = 0;
};

/// Unset if the block does not fit.
std::optional<ShramLayout> shram_layout(const Accelerator& accelerator, const BufferNeeds& needs,
                                        const Block& block);
std::optional<ShramLayout> shram_layout(const Accelerator& accelerator, const Job& job);

/// The input channels that a convolution or sum takes at a time.
int input_slice_depth(TaskKind kind, int input_element_bytes, int order);

std::vector<Block> candidate_blocks(const Accelerator& accelerator, const Job& job);
/// Why `job.block` is not legal; empty if it is.
std::string refuse_block(const Accelerator& accelerator, const Job& job);

} // namespace carina::ethos_u
