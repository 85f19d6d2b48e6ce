// The rules that each operation must keep by itself. What it does is defined only if it keeps the
// first two groups, so the simulator applies those too.
#pragma once

#include "ethos_u/instruments/address_checks.hpp"
#include "ethos_u55_u65/checker/kernel_bytes.hpp"
#include "ethos_u55_u65/decoder/payload.hpp"

namespace carina::ethos_u::decoded {

/// Windows, blocks, types, scales and activations: all within the limits, and of known effect.
void check_fields(const Accelerator& accelerator, const KernelOperation& kernel,
                  Findings& findings);

/// Alignment, the bounds of regions, and outputs that lie on the operation's own inputs.
void check_addresses(const Accelerator& accelerator, const RegionSizes& sizes,
                     const KernelOperation& kernel, const KernelBytes& bytes, Findings& findings);
void check_addresses(const Accelerator& accelerator, const RegionSizes& sizes,
                     const DmaOperation& dma, Findings& findings);

/// The buffers that the block needs fit the banks that the registers give them.
void check_shram(const Accelerator& accelerator, const KernelOperation& kernel, Findings& findings);

} // namespace carina::ethos_u::decoded
