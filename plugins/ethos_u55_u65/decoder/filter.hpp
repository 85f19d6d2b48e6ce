// The weights, biases and scales of a CONV or DEPTHWISE operation, recovered from its streams.
#pragma once

#include "ethos_u55_u65/accelerator.hpp"
#include "ethos_u55_u65/decoder/operation.hpp"

#include <string>
#include <unordered_map>

namespace carina::ethos_u::decoded {

/// The bytes of each core's weight or scale stream.
using CoreStreams = std::array<std::span<const uint8_t>, 2>;

/// The output channels that a core makes: every `cores`-th, starting with its own number.
constexpr int channels_of_core(const Accelerator& accelerator, int depth, int core) {
    return core < accelerator.cores ? divide_up(depth - core, accelerator.cores) : 0;
}

struct ChannelRecord {
    int64_t bias = 0;
    Scaling scaling;
};

/// One record an output channel. The streams must be long enough; throws `Error` for a bad record.
std::vector<ChannelRecord> read_channel_records(const Accelerator& accelerator, int depth,
                                                const CoreStreams& streams);

/// For CONV, one row an output channel, holding [y][x][input channel]. For DEPTHWISE, one row a
/// tap, holding the channels. Zeros fill each row, and the rows, up to the multiples below.
struct Filter {
    static constexpr size_t length_multiple = 8, rows_multiple = 4;

    size_t row_length = 0;
    std::vector<int16_t> values;
    int64_t largest_sum = 0; ///< Of one output channel's magnitudes.

    [[nodiscard]] const int16_t* row(size_t index) const { return &values[index * row_length]; }
};

/// Remembers what it has decoded, because every stripe of a layer reads the same streams.
class FilterReader {
public:
    explicit FilterReader(const Accelerator& accelerator) : accelerator_(accelerator) {}

    /// Valid until the next call. The operation's block must be legal. Throws `Error` if a stream
    /// is malformed, or is not in the order that the operation reads.
    const Filter& read(const KernelOperation& kernel, const CoreStreams& streams);

private:
    const Accelerator& accelerator_;
    std::unordered_map<std::string, Filter> known_;
    size_t known_bytes_ = 0;
};

} // namespace carina::ethos_u::decoded
