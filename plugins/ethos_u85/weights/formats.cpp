#include "ethos_u85/weights/formats.hpp"

#include <algorithm>

namespace carina::ethos_u85 {
namespace {

constexpr size_t table_entries = 16;

/// Padding is among them, and first. It stops once there are too many for the table.
std::vector<int16_t> distinct_values(std::span<const int16_t> weights) {
    std::vector<int16_t> values{0};
    for (size_t i = 0; i < weights.size() && values.size() <= table_entries; ++i) {
        if (weights[i] != 0 && std::ranges::find(values, weights[i]) == values.end()) {
            values.push_back(weights[i]);
        }
    }
    return values;
}

std::pair<int, int> range_of(std::span<const int16_t> weights) {
    int16_t least = 0, most = 0;
    for (const int16_t weight : weights) {
        least = std::min(least, weight);
        most = std::max(most, weight);
    }
    return {least, most};
}

bool has_zeros_in_each_four(const ethos_u::Weights& weights) {
    for (auto tap = weights.values.begin(); tap != weights.values.end(); tap += weights.inputs) {
        for (int first = 0; first < weights.inputs; first += 4) {
            const int count = std::min(4, weights.inputs - first);
            if (count - std::count(tap + first, tap + first + count, 0) > 2) {
                return false;
            }
        }
    }
    return true;
}

} // namespace

WeightFormats formats_of(const ethos_u::Weights& weights) {
    const size_t count = distinct_values(weights.values).size();
    const auto [least, most] = range_of(weights.values);
    const int bits = count <= 4                  ? 2
                     : count <= table_entries    ? 4
                     : most - least <= UINT8_MAX ? 8
                                                 : 0;
    return {static_cast<uint8_t>(bits),
            std::max(-least, most) <= INT8_MAX && has_zeros_in_each_four(weights)};
}

// The header has the mode in its first bits. With 8 bits, byte 13 is what each field has had added;
// with fewer, the fields pick from a table of 9-bit entries at bit 112.
std::vector<uint8_t> fast_stream(std::span<const int16_t> weights, int bits) {
    constexpr size_t header_bytes = 32, adjust_byte = 13, table_bit = 112, entry_bits = 9;
    std::vector<uint8_t> stream(fast_stream_bytes(std::ssize(weights), bits));
    stream[0] = bits == 8 ? 1 : bits == 2 ? 2 : 0;
    if (bits == 8) {
        const auto [least, most] = range_of(weights);
        const int adjust = std::clamp(0, INT8_MIN - least, INT8_MAX - most);
        stream[adjust_byte] = static_cast<uint8_t>(adjust);
        std::ranges::transform(weights, &stream[header_bytes],
                               [=](int weight) { return static_cast<uint8_t>(weight + adjust); });
        return stream;
    }
    const std::vector<int16_t> table = distinct_values(weights);
    std::array<uint8_t, 511> fields{}; // By the weight, from -255 up.
    for (size_t field = 0; field < table.size(); ++field) {
        fields[table[field] + UINT8_MAX] = static_cast<uint8_t>(field);
        const int entry = 2 * std::abs(table[field]) + (table[field] < 0 ? 1 : 0);
        for (size_t bit = 0, at = table_bit + field * entry_bits; bit < entry_bits; ++bit, ++at) {
            stream[at / 8] |= (entry >> bit & 1) << at % 8;
        }
    }
    for (size_t i = 0; i < weights.size(); ++i) {
        stream[header_bytes + i * bits / 8] |= fields[weights[i] + UINT8_MAX] << i * bits % 8;
    }
    return stream;
}

} // namespace carina::ethos_u85
