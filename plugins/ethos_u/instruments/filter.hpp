// The weights, biases and scales of a CONV or DEPTHWISE operation, once they have been decoded.
#pragma once

#include "ethos_u/instruments/operands.hpp"

#include <algorithm>
#include <functional>
#include <unordered_map>

namespace carina::ethos_u::decoded {

struct ChannelRecord {
    int64_t bias = 0;
    Scaling scaling;
};

/// For CONV, one row an output channel, holding [y][x][input channel]. For DEPTHWISE, one row a
/// tap, holding the channels. Zeros fill each row, and the rows, up to the multiples below.
struct Filter {
    static constexpr size_t length_multiple = 8, rows_multiple = 4;

    bool depthwise = false;
    size_t inputs = 1, row_length = 0;
    std::vector<int16_t> values;
    int64_t largest_sum = 0; ///< Of one output channel's magnitudes.

    /// All zeros. Throws `Error` if it is too large to decode.
    Filter(bool is_depthwise, int outputs, int64_t taps, int input_channels);

    [[nodiscard]] const int16_t* row(size_t index) const { return &values[index * row_length]; }
    int16_t* at(size_t output, size_t tap, size_t input) {
        return &values[depthwise ? tap * row_length + output
                                 : output * row_length + tap * inputs + input];
    }
    /// Sets `largest_sum`, and throws `Error` if that is above the limit.
    void add_up(int64_t limit);
};

/// `count`, or `Error` if that many weights are too many to decode.
size_t decodable(int64_t count);

[[noreturn]] void refuse_weight_in_padding();

inline void require_padding(std::span<const int16_t> weights) {
    if (std::ranges::any_of(weights, [](int16_t value) { return value != 0; })) {
        refuse_weight_in_padding();
    }
}

/// Remembers what has been decoded, because every stripe of a layer reads the same streams.
class FilterCache {
public:
    using Streams = std::span<const std::span<const uint8_t>>;

    /// Valid until the next call. `order` is all else that `decode` depends on.
    template <class Order>
    const Filter& find(const Order& order, Streams streams, const std::function<Filter()>& decode) {
        static_assert(std::has_unique_object_representations_v<Order>);
        return find_key({reinterpret_cast<const char*>(&order), sizeof order}, streams, decode);
    }

private:
    const Filter& find_key(std::string key, Streams streams, const std::function<Filter()>& decode);

    std::unordered_map<std::string, Filter> known_;
    size_t known_bytes_ = 0;
};

} // namespace carina::ethos_u::decoded
