// A stream is a sequence of slices. Each has a header, perhaps a palette, and then chunks, which
// interleave the unary quotients and the binary remainders of two sequences: the indices of the
// weights, and the lengths of the runs of zeros between them. Remainders come one chunk late.
#include "ethos_u/instruments/weight_decoder.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace carina::ethos_u::decoded {
namespace {

// Values of a slice's ZDIV and WDIV fields.
constexpr uint32_t max_run_bits = 3, runs_off = 6, end_marker = 7;
constexpr uint32_t max_index_bits = 5, uncompressed = 7;

constexpr size_t max_slice_indices = 32767;
constexpr uint32_t max_code = 511, max_index = 511, max_index_quotient = 31;
constexpr int unary_slots = 12;
/// Indices may get this far ahead of runs before a chunk leaves them out.
constexpr size_t index_lead = 8;

class BitReader {
public:
    explicit BitReader(std::span<const uint8_t> bytes) : bytes_(bytes) {}

    /// At most 24 bits, least significant first.
    uint32_t read(int bits) {
        static_assert(std::endian::native == std::endian::little);
        const size_t byte = position_ / 8;
        uint32_t window = 0;
        if (byte + sizeof window <= bytes_.size()) [[likely]] {
            std::memcpy(&window, bytes_.data() + byte, sizeof window);
        } else if (static_cast<size_t>(bits) > remaining()) {
            fail("it ends before its end marker");
        } else if (bits > 0) {
            std::memcpy(&window, bytes_.data() + byte, bytes_.size() - byte);
        }
        const uint32_t value = window >> position_ % 8 & ((1U << bits) - 1);
        position_ += bits;
        return value;
    }

    [[nodiscard]] size_t remaining() const { return 8 * bytes_.size() - position_; }

    [[noreturn]] void fail(std::string_view what) const {
        throw Error(
            fmt::format("the weight stream is malformed at byte {}: {}", position_ / 8, what));
    }

private:
    std::span<const uint8_t> bytes_;
    size_t position_ = 0;
};

/// What lasts from a slice with a new palette until the next such slice.
struct Palette {
    uint32_t size = 0, direct_offset = 0;
    int code_bits = 0;
    bool has_runs = false;
    std::array<uint32_t, 32> codes{};
};

struct Slice {
    size_t indices = 0, runs = 0;
    int index_bits = 0, run_bits = 0; ///< Of a remainder.
    bool compressed = true, truncated = false;
};

/// One of a slice's two sequences while it is read. Each value starts as its quotient.
struct Sequence {
    std::vector<uint32_t> values;
    size_t quotients = 0, remainders = 0; ///< How many have been read.
    uint32_t carry = 0;                   ///< The unfinished quotient.

    void start(size_t count) {
        values.assign(count, 0);
        quotients = remainders = carry = 0;
    }
    [[nodiscard]] bool wants_quotients() const { return quotients < values.size(); }
};

class WeightDecoder {
public:
    WeightDecoder(std::span<const uint8_t> stream, size_t count) : bits_(stream), weights_(count) {}

    std::vector<int16_t> decode() && {
        for (uint32_t zdiv = bits_.read(3); zdiv != end_marker; zdiv = bits_.read(3)) {
            const Slice slice = read_header(zdiv);
            read_chunks(slice);
            expand(slice);
        }
        while (bits_.remaining() > 0) {
            if (bits_.read(1) == 0) {
                bits_.fail("something other than padding follows its end marker");
            }
        }
        if (written_ != weights_.size()) {
            throw Error(fmt::format("the weight stream holds {} weights; the operation takes {}",
                                    written_, weights_.size()));
        }
        return std::move(weights_);
    }

private:
    void read_palette(bool has_runs) {
        palette_ = {.direct_offset = bits_.read(5), .has_runs = has_runs};
        const uint32_t size = bits_.read(5);
        palette_.size = size == 0 ? 0 : size + 1;
        palette_.code_bits = static_cast<int>(bits_.read(3)) + 2;
        for (uint32_t entry = 0; entry < palette_.size; ++entry) {
            palette_.codes[entry] = bits_.read(palette_.code_bits);
        }
    }

    Slice read_header(uint32_t zdiv) {
        Slice slice{.indices = bits_.read(15) + size_t{1}};
        const uint32_t wdiv = bits_.read(3);
        slice.truncated = bits_.read(1) != 0;
        slice.compressed = wdiv != uncompressed;
        const bool new_palette = bits_.read(1) != 0, has_runs = zdiv != runs_off;
        if ((has_runs && zdiv > max_run_bits) || (slice.compressed && wdiv > max_index_bits) ||
            (!slice.compressed && slice.truncated) || slice.indices > max_slice_indices) {
            bits_.fail("a slice has an illegal header");
        }
        if (new_palette) {
            read_palette(has_runs);
        } else if (written_ == 0 || has_runs != palette_.has_runs) {
            bits_.fail("the first slice, and one that turns zero runs on or off, needs a palette");
        }
        slice.index_bits = slice.compressed    ? static_cast<int>(wdiv)
                           : palette_.size > 0 ? static_cast<int>(std::bit_width(palette_.size - 1))
                                               : palette_.code_bits;
        if (has_runs) {
            slice.run_bits = static_cast<int>(zdiv);
            slice.runs = slice.indices + (new_palette ? 1 : 0);
        }
        return slice;
    }

    /// Each slot adds 0, 1 or 2 to the quotient. Only a 2 can leave it unfinished.
    void read_index_quotients(const Slice& slice, uint32_t at_least_one) {
        uint32_t twos = bits_.read(std::popcount(at_least_one));
        for (int slot = 0; slot < unary_slots && indices_.wants_quotients(); ++slot) {
            const uint32_t one = at_least_one & 1, two = twos & one;
            at_least_one >>= 1;
            twos >>= one;
            const uint32_t finished = slice.truncated ? 1 : 1 - two;
            indices_.carry += one + two;
            indices_.values[indices_.quotients] = indices_.carry;
            indices_.quotients += finished;
            indices_.carry *= 1 - finished;
        }
        if (at_least_one != 0) {
            bits_.fail("a slice has more indices than its header says");
        }
    }

    void read_run_quotients(const Slice& slice) {
        const int length = slice.run_bits == max_run_bits ? 8 : 12;
        uint32_t unary = bits_.read(length);
        for (int bit = 0; bit < length && runs_.wants_quotients(); ++bit, unary >>= 1) {
            const uint32_t more = unary & 1;
            runs_.values[runs_.quotients] = runs_.carry;
            runs_.quotients += 1 - more;
            runs_.carry = (runs_.carry + 1) * more;
        }
        if (unary != 0) {
            bits_.fail("a slice has more zero runs than its header says");
        }
    }

    void read_remainders(Sequence& sequence, size_t end, int bits, uint32_t max_quotient) {
        for (size_t at = sequence.remainders; at < end; ++at) {
            if (sequence.values[at] > max_quotient) {
                bits_.fail("a quotient is too large");
            }
            sequence.values[at] = sequence.values[at] << bits | bits_.read(bits);
        }
        sequence.remainders = end;
    }

    void read_chunks(const Slice& slice) {
        indices_.start(slice.indices);
        runs_.start(slice.runs);
        const size_t uncompressed_slots = slice.index_bits > 5 ? 8 : 12;
        for (bool last = false; !last;) {
            const size_t indices = indices_.quotients, runs = runs_.quotients;
            const bool has_indices =
                indices_.wants_quotients() && (slice.runs == 0 || indices < runs + index_lead);
            const bool has_runs = runs_.wants_quotients() && indices >= runs;
            const uint32_t unary = has_indices && slice.compressed ? bits_.read(unary_slots) : 0;
            if (has_runs) {
                read_run_quotients(slice);
            }
            if (has_indices && slice.compressed) {
                read_index_quotients(slice, unary);
            } else if (has_indices) {
                indices_.quotients = std::min(indices + uncompressed_slots, slice.indices);
            }
            read_remainders(indices_, indices, slice.index_bits, max_index_quotient);
            read_remainders(runs_, runs, slice.run_bits, UINT32_MAX >> max_run_bits);
            last = !has_indices && !has_runs;
        }
    }

    [[nodiscard]] int16_t weight_of(uint32_t index) const {
        const uint32_t code = index < palette_.size
                                  ? palette_.codes[index]
                                  : index - palette_.size + palette_.direct_offset;
        if (index > max_index || code > max_code) {
            bits_.fail("a weight lies outside -255..255");
        }
        const int magnitude = static_cast<int>(code / 2), sign = 1 - 2 * static_cast<int>(code % 2);
        return static_cast<int16_t>(sign * magnitude);
    }

    /// Zeros need no writing: the weights start as zeros.
    void expand(const Slice& slice) {
        size_t total = written_ + slice.indices;
        for (const uint32_t run : runs_.values) {
            total += run;
        }
        if (total > weights_.size()) {
            throw Error(fmt::format("the weight stream holds more than the {} weights that the "
                                    "operation takes",
                                    weights_.size()));
        }
        if (!slice.compressed && palette_.size > 0 &&
            std::ranges::max(indices_.values) >= palette_.size) {
            bits_.fail("an uncompressed slice has a weight that is not in its palette");
        }
        const uint32_t* run = runs_.values.data();
        size_t at = written_ + (slice.runs > slice.indices ? *run++ : 0);
        for (const uint32_t index : indices_.values) {
            weights_[at] = weight_of(index);
            at += 1 + (slice.runs > 0 ? *run++ : 0);
        }
        written_ = total;
    }

    BitReader bits_;
    Palette palette_;
    Sequence indices_, runs_;
    std::vector<int16_t> weights_;
    size_t written_ = 0;
};

} // namespace

std::vector<int16_t> decode_weights(std::span<const uint8_t> stream, size_t count) {
    return WeightDecoder(stream, count).decode();
}

} // namespace carina::ethos_u::decoded
