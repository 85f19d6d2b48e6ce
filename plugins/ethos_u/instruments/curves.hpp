// What an output stage looks up: tables, tanh and sigmoid.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>

namespace carina::ethos_u::decoded {

/// The sigmoid at steps of 1/24, in units of 1/65536. Tanh is the same curve at twice the input.
const std::array<int64_t, 256>& curve_points();

/// Both take units of 1/12288 and give units of 1/32768.
int64_t sigmoid_of(int64_t x);
int64_t tanh_of(int64_t x);

template <class Entry> Entry entry_at(const uint8_t* table, int index) {
    Entry entry;
    std::memcpy(&entry, table + index * sizeof entry, sizeof entry);
    return entry;
}

/// From a table of 512 bases and slopes, with seven bits of fraction.
int32_t interpolate_finely(const uint8_t* table, int32_t value);
/// The same, rounded. Throws `Error` unless it fits 16 bits.
int32_t interpolate_table(const uint8_t* table, int32_t value);

} // namespace carina::ethos_u::decoded
