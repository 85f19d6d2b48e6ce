// The weights, biases and scales of an operation, recovered from its streams.
#pragma once

#include "ethos_u/instruments/filter.hpp"
#include "ethos_u85/decoder/operation.hpp"

namespace carina::ethos_u85::decoded {

/// The bytes of each decoder's stream.
using WeightStreams = std::array<std::span<const uint8_t>, 4>;

/// One record an output channel. The stream must be long enough; throws `Error` for a bad record.
std::vector<ChannelRecord> read_channel_records(const KernelOperation& kernel,
                                                std::span<const uint8_t> stream);

class FilterReader {
public:
    explicit FilterReader(const Accelerator& accelerator) : accelerator_(accelerator) {}

    /// Valid until the next call. The operation's block must be legal. Throws `Error` if a stream
    /// is malformed, is not in the order that the operation reads, or breaks its promise of zeros.
    const Filter& read(const KernelOperation& kernel, const WeightStreams& streams);

private:
    const Accelerator& accelerator_;
    FilterCache known_;
};

} // namespace carina::ethos_u85::decoded
