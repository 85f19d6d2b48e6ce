// The weights, biases and scales of a CONV or DEPTHWISE operation, recovered from its streams.
#pragma once

#include "ethos_u/instruments/filter.hpp"
#include "ethos_u55_u65/decoder/operation.hpp"

namespace carina::ethos_u::decoded {

/// The bytes of each core's weight or scale stream.
using CoreStreams = std::array<std::span<const uint8_t>, 2>;

/// The output channels that a core makes: every `cores`-th, starting with its own number.
constexpr int channels_of_core(const Accelerator& accelerator, int depth, int core) {
    return core < accelerator.cores ? divide_up(depth - core, accelerator.cores) : 0;
}

/// One record an output channel. The streams must be long enough; throws `Error` for a bad record.
std::vector<ChannelRecord> read_channel_records(const Accelerator& accelerator, int depth,
                                                const CoreStreams& streams);

class FilterReader {
public:
    explicit FilterReader(const Accelerator& accelerator) : accelerator_(accelerator) {}

    /// Valid until the next call. The operation's block must be legal. Throws `Error` if a stream
    /// is malformed, or is not in the order that the operation reads.
    const Filter& read(const KernelOperation& kernel, const CoreStreams& streams);

private:
    const Accelerator& accelerator_;
    FilterCache known_;
};

} // namespace carina::ethos_u::decoded
