// Decodes the weight and scale streams that each kernel would find. They may have been copied out
// of the constants, so this follows the DMAs, and spoils the copies that kernels write over.
#pragma once

#include "ethos_u/checker/footprint.hpp"
#include "ethos_u/commands/filter.hpp"
#include "ethos_u/commands/findings.hpp"

namespace carina::ethos_u::decoded {

class StagedStreams {
public:
    StagedStreams(const Accelerator& accelerator, std::span<const uint8_t> constants,
                  Findings& findings)
        : accelerator_(accelerator), constants_(constants), findings_(findings),
          filters_(accelerator) {}

    /// Each operation must have kept the rules on fields and addresses.
    void issue(const KernelOperation& kernel, const Footprint& output);
    void issue(const DmaOperation& dma);

private:
    std::span<uint8_t> copy_at(const Extent& extent);
    std::span<const uint8_t> bytes_at(const Extent& extent);
    CoreStreams streams_at(const std::array<Extent, 2>& extents);
    void spoil(const Footprint& output);

    const Accelerator& accelerator_;
    std::span<const uint8_t> constants_;
    Findings& findings_;
    FilterReader filters_;
    std::array<std::vector<uint8_t>, region::count> copies_; ///< As long as has been needed.
};

} // namespace carina::ethos_u::decoded
