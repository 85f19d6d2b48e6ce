// The plan for one section of a weight stream: the weights that share a palette.
//
// A weight's *code* is its magnitude and sign. The palette turns the code into an *index*, small
// for frequent codes. *Slices* divide the indices among Golomb-Rice divisors. With zero runs on,
// zeros have no index: a run count stands before the first index and after each one.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace carina::ethos_u::coding {

constexpr int code_count = 512;
constexpr int max_palette_size = 32;
constexpr int max_index_shift = 5;
constexpr int max_index_quotient = 31;
constexpr int max_run_shift = 3;
constexpr int slice_header_bits = 23;
constexpr int palette_header_bits = 13;
/// No slice of a section this long can pass the 32767 indices that its header can count.
constexpr size_t max_section_weights = 32704;
/// Indices and runs are read in whole groups, so their vectors end with this many spare zeros.
constexpr size_t group_size = 8;

using Histogram = std::array<int, code_count>; ///< By code.

struct Palette {
    int size = 0; ///< 0, or 2 and more.
    std::array<uint16_t, max_palette_size> codes{};
    int entry_bits = 2;
    int direct_offset = 0; ///< Any other code has the index `code - direct_offset + size`.
    int raw_bits = -1;     ///< Of an index in an uncompressed slice; -1 if there can be none.

    [[nodiscard]] int header_bits() const { return palette_header_bits + size * entry_bits; }
};

enum class IndexCoding : uint8_t { Rice, Truncated, Raw };

struct Slice {
    int begin = 0, end = 0; ///< In the section's indices.
    IndexCoding coding = IndexCoding::Rice;
    int index_shift = 0; ///< Remainder bits.
    int run_shift = 0;
};

struct Section {
    Palette palette;
    std::vector<uint16_t> indices;
    std::vector<uint16_t> runs; ///< Empty with zero runs off.
    std::vector<Slice> slices;
    int64_t bits = 0; ///< Exact but for the unused ends of each slice's last unary fields.
};

/// A stretch of indices within which no slice may start.
struct Segment {
    int begin = 0, end = 0;
    bool all_zero = false;
};

/// With `zero_first`, the weight 0 gets the index 0 whatever its count.
Palette choose_palette(const Histogram& counts, bool zero_first);

/// Fills in `slices` and `bits`. Segments begin at multiples of `group_size`.
void choose_slices(Section& section, std::span<const Segment> segments);

/// For 1 to `max_section_weights` weights.
Section plan_section(std::span<const int16_t> weights);

} // namespace carina::ethos_u::coding
