// The blocks, micro-blocks and weight formats that a job may have.
#pragma once

#include "ethos_u85/geometry.hpp"

namespace carina::ethos_u85 {

/// `constant_bytes_per_cycle` is the bandwidth of the memory in which the weights are stored.
std::vector<Block> candidate_blocks(const Accelerator& accelerator, Job job,
                                    double constant_bytes_per_cycle);
/// Why `job.block` is not legal; empty if it is.
std::string refuse_block(const Accelerator& accelerator, const Job& job);

} // namespace carina::ethos_u85
