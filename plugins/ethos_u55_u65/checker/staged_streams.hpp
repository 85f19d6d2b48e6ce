// Decodes the weight and scale streams that each kernel would find. They may have been copied out
// of the constants, so this follows the DMAs, and forgets what kernels write over. It keeps only
// where each copy came from, so its memory does not grow with the arena.
#pragma once

#include "ethos_u55_u65/checker/footprint.hpp"
#include "ethos_u55_u65/decoder/filter.hpp"
#include "ethos_u55_u65/decoder/findings.hpp"

#include <map>

namespace carina::ethos_u::decoded {

/// The stretches of a region that hold constants, by their addresses. None is empty.
using Stretches = std::map<int64_t, std::span<const uint8_t>>;

class StagedStreams {
public:
    StagedStreams(const Accelerator& accelerator, std::span<const uint8_t> constants,
                  Findings& findings);

    /// Each operation must have kept the rules on fields and addresses.
    void issue(const KernelOperation& kernel, const Footprint& output);
    void issue(const DmaOperation& dma);

private:
    std::vector<uint8_t> bytes_at(const Extent& extent, std::string_view what);
    void decode(const KernelOperation& kernel);

    const Accelerator& accelerator_;
    Findings& findings_;
    FilterReader filters_;
    std::array<Stretches, region::count> regions_;
};

} // namespace carina::ethos_u::decoded
