#include "ethos_u/instruments/filter.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

namespace carina::ethos_u::decoded {
namespace {

/// Far above any network that fits these chips; it bounds the memory that a bad stream can claim.
constexpr int64_t max_weights = int64_t{1} << 27;
constexpr size_t max_known_bytes = size_t{256} << 20;

} // namespace

Filter::Filter(bool is_depthwise, int outputs, int64_t taps, int input_channels)
    : depthwise(is_depthwise), inputs(input_channels) {
    const int64_t rows = round_up(depthwise ? taps : outputs, rows_multiple);
    const int64_t length = round_up(depthwise ? outputs : taps * input_channels, length_multiple);
    if (length > max_weights / rows) {
        throw Error(fmt::format("the operation takes more than the {} weights that can be decoded",
                                max_weights));
    }
    row_length = length;
    values.resize(rows * length);
}

void Filter::add_up(int64_t limit) {
    std::vector<int64_t> sums(depthwise ? row_length : values.size() / row_length);
    for (size_t index = 0; index * row_length < values.size(); ++index) {
        for (size_t column = 0; column < row_length; ++column) {
            sums[depthwise ? column : index] += std::abs(row(index)[column]);
        }
    }
    largest_sum = std::ranges::max(sums);
    if (largest_sum > limit) {
        throw Error(
            fmt::format("the magnitudes of one channel's weights add up to {}; the limit is {}",
                        largest_sum, limit));
    }
}

size_t decodable(int64_t count) {
    if (count > max_weights) {
        throw Error(fmt::format("the operation takes {} weights; at most {} can be decoded", count,
                                max_weights));
    }
    return static_cast<size_t>(count);
}

void refuse_weight_in_padding() {
    throw Error("the weight stream has a weight where the operation expects padding, so it was "
                "ordered for another block depth or traversal");
}

const Filter& FilterCache::find_key(std::string key, Streams streams,
                                    const std::function<Filter()>& decode) {
    for (const std::span<const uint8_t> stream : streams) {
        key += std::to_string(stream.size()) + ':';
        key.append(reinterpret_cast<const char*>(stream.data()), stream.size());
    }
    if (const auto found = known_.find(key); found != known_.end()) {
        return found->second;
    }
    if (known_bytes_ > max_known_bytes) {
        known_.clear();
        known_bytes_ = 0;
    }
    Filter filter = decode();
    known_bytes_ += key.size() + std::span(filter.values).size_bytes();
    return known_.emplace(std::move(key), std::move(filter)).first->second;
}

} // namespace carina::ethos_u::decoded
