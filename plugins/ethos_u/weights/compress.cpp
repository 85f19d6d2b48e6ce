// Writes planned sections as the bit stream that the hardware decodes.
//
// The hardware wants a slice's quotients and remainders interleaved in chunks. Working that out
// weight by weight would branch on every one. So each kind of field is first written as a plain
// stream of its own, four values at a time, and the chunks are then cut from those streams.
#include "ethos_u/weights/compress.hpp"

#include "ethos_u/command_format.hpp"
#include "ethos_u/weights/bit_stream.hpp"
#include "ethos_u/weights/section.hpp"

#include <carina/values.hpp>

#include <algorithm>

namespace carina::ethos_u {
namespace {

using namespace coding;

constexpr unsigned runs_off = 6, end_marker = 7, uncompressed = 7;
constexpr int chunk_slots = 12;
constexpr int max_index_lead = 8; ///< Indices pause when they are this far ahead of the runs.
constexpr size_t quad = 4;

/// Four slots of a chunk. A plain unary stream reads as slots directly: 0, 10 and 11 are the slot
/// values 0, 1 and 2. Streams are kept inverted, so that a quotient is one set bit.
struct Slots {
    uint8_t at_least_one = 0; ///< A bit a slot.
    uint8_t two = 0;          ///< A bit for each slot that is at least one.
    uint8_t two_bits = 0;
    uint8_t finished = 0; ///< Quotients that end here, without truncation.
};

constexpr auto slots_by_stream = [] {
    std::array<Slots, 256> table{};
    for (unsigned inverted = 0; inverted < table.size(); ++inverted) {
        Slots& slots = table[inverted];
        unsigned stream = ~inverted;
        for (unsigned slot = 0; slot < quad; ++slot) {
            const unsigned one = stream & 1U;
            const unsigned two = one & (stream >> 1U);
            slots.at_least_one |= one << slot;
            slots.two |= two << slots.two_bits;
            slots.two_bits += one;
            slots.finished += 1 - two;
            stream >>= 1 + one;
        }
    }
    return table;
}();

template <bool Truncated> unsigned unary_bits(unsigned quotient) {
    return Truncated ? std::min(quotient + 1, 2U) : quotient + 1;
}

template <bool Truncated> void put_quotient(BitSink& sink, unsigned quotient) {
    for (; quotient >= max_field_bits; quotient -= max_field_bits) {
        sink.put(0, max_field_bits);
    }
    sink.put(Truncated && quotient == 2 ? 0 : uint64_t{1} << quotient,
             unary_bits<Truncated>(quotient));
}

/// Inverted unary, followed by enough quotients of 0 to fill the last chunk.
template <bool Truncated>
void write_quotients(std::span<const uint16_t> values, int shift, uint8_t* bytes) {
    BitSink sink(bytes);
    size_t at = 0;
    for (; at + quad <= values.size(); at += quad) {
        uint64_t word = 0;
        unsigned bits = 0;
#pragma GCC unroll 4
        for (size_t lane = 0; lane < quad; ++lane) {
            const unsigned quotient = values[at + lane] >> shift;
            word |= uint64_t{!Truncated || quotient < 2} << (bits + quotient) % 64;
            bits += unary_bits<Truncated>(quotient);
        }
        if (bits <= max_field_bits) [[likely]] {
            sink.put(word, bits);
            continue;
        }
        for (size_t lane = 0; lane < quad; ++lane) {
            put_quotient<Truncated>(sink, values[at + lane] >> shift);
        }
    }
    for (; at < values.size(); ++at) {
        put_quotient<Truncated>(sink, values[at] >> shift);
    }
    sink.put(UINT32_MAX, 32);
}

/// May read and write up to three values more.
void write_remainders(std::span<const uint16_t> values, int bits, uint8_t* bytes) {
    BitSink sink(bytes);
    const uint64_t even_mask = ((uint64_t{1} << bits) - 1) * 0x1'0000'0001;
    for (size_t at = 0; at < values.size(); at += quad) {
        uint64_t four = 0;
        std::memcpy(&four, values.data() + at, sizeof four);
        const uint64_t pairs = (four & even_mask) | (four >> 16U & even_mask) << bits;
        sink.put((pairs & UINT32_MAX) | pairs >> 32U << 2 * bits, quad * bits);
    }
}

/// The indices or the runs of one slice, on their way into chunks.
struct Symbols {
    BitSource quotients, remainders;
    int count = 0;
    int shift = 0;
    int finished = 0;
    int owed = 0; ///< Remainders of the quotients that the last chunk finished.

    void put_remainders(BitSink& sink) {
        unsigned bits = owed * shift;
        if (bits > max_field_bits) [[unlikely]] {
            sink.put(remainders.take(32), 32);
            bits -= 32;
        }
        sink.put(remainders.take(bits), bits);
    }

    void finish(int quotients_in_chunk) {
        owed = std::min(quotients_in_chunk, count - finished);
        finished += owed;
    }
};

struct IndexFields {
    unsigned first = 0, first_bits = 0;
    unsigned second = 0, second_bits = 0;
    int finished = 0;
};

[[gnu::always_inline]] inline IndexFields next_index_fields(Symbols& indices, IndexCoding coding) {
    if (coding == IndexCoding::Raw) {
        return {.finished = indices.shift > max_index_shift ? 8 : chunk_slots};
    }
    IndexFields fields{.first_bits = chunk_slots};
    uint64_t stream = indices.quotients.peek();
#pragma GCC unroll 4
    for (int slot = 0; slot < chunk_slots; slot += quad) {
        const Slots& slots = slots_by_stream[stream % slots_by_stream.size()];
        fields.first |= slots.at_least_one << slot;
        fields.second |= slots.two << fields.second_bits;
        fields.second_bits += slots.two_bits;
        fields.finished += slots.finished;
        stream = stream >> quad >> slots.two_bits;
    }
    indices.quotients.skip(chunk_slots + fields.second_bits);
    fields.finished = coding == IndexCoding::Truncated ? chunk_slots : fields.finished;
    return fields;
}

BitSink put_chunks(BitSink sink, Symbols indices, IndexCoding coding) {
    while (indices.finished < indices.count) {
        const IndexFields fields = next_index_fields(indices, coding);
        sink.put(fields.first | fields.second << fields.first_bits,
                 fields.first_bits + fields.second_bits);
        indices.put_remainders(sink);
        indices.finish(fields.finished);
    }
    indices.put_remainders(sink);
    return sink;
}

BitSink put_chunks(BitSink sink, Symbols indices, IndexCoding coding, Symbols runs) {
    const unsigned run_field_bits = runs.shift == max_run_shift ? 8 : 12;
    for (bool more = true; more;) {
        const int lead = indices.finished - runs.finished;
        const bool has_indices = indices.finished < indices.count && lead < max_index_lead;
        const bool has_runs = runs.finished < runs.count && lead >= 0;
        const IndexFields fields = has_indices ? next_index_fields(indices, coding) : IndexFields{};
        const unsigned run_bits = has_runs ? run_field_bits : 0;
        const uint64_t run_ends = runs.quotients.take(run_bits);
        const uint64_t run_field = run_ends ^ ((1U << run_bits) - 1);
        sink.put(fields.first | (run_field | uint64_t{fields.second} << run_bits)
                                    << fields.first_bits,
                 fields.first_bits + run_bits + fields.second_bits);
        indices.put_remainders(sink);
        runs.put_remainders(sink);
        indices.finish(fields.finished);
        runs.finish(std::popcount(run_ends));
        more = has_indices || has_runs;
    }
    return sink;
}

void put_header(BitSink& sink, const Section& section, const Slice& slice) {
    sink.put(section.runs.empty() ? runs_off : slice.run_shift, 3);
    sink.put(slice.end - slice.begin - 1, 15);
    sink.put(slice.coding == IndexCoding::Raw ? uncompressed : slice.index_shift, 3);
    sink.put(slice.coding == IndexCoding::Truncated ? 1 : 0, 1);
    sink.put(slice.begin == 0 ? 1 : 0, 1);
    if (slice.begin == 0) {
        const Palette& palette = section.palette;
        sink.put(palette.direct_offset, 5);
        sink.put(std::max(0, palette.size - 1), 5);
        sink.put(palette.entry_bits - 2, 3);
        for (int index = 0; index < palette.size; ++index) {
            sink.put(palette.codes[index], palette.entry_bits);
        }
    }
}

/// `scratch` is two buffers of `scratch_bytes`.
Symbols split_symbols(std::span<const uint16_t> values, IndexCoding coding, int shift,
                      uint8_t* scratch, size_t scratch_bytes) {
    if (coding == IndexCoding::Rice) {
        write_quotients<false>(values, shift, scratch);
    } else if (coding == IndexCoding::Truncated) {
        write_quotients<true>(values, shift, scratch);
    }
    write_remainders(values, shift, scratch + scratch_bytes);
    return {BitSource(scratch), BitSource(scratch + scratch_bytes), static_cast<int>(values.size()),
            shift};
}

size_t most_bytes(const Section& section) {
    constexpr size_t filler_bytes = 3; // A slice's two unary fields may each be nearly empty.
    return section.bits / 8 + section.slices.size() * filler_bytes + bit_slack_bytes;
}

void put_section(BitSink& sink, const Section& section, std::vector<uint8_t>& scratch) {
    const size_t bytes = most_bytes(section);
    scratch.resize(std::max(scratch.size(), bytes * (section.runs.empty() ? 2 : 4)));
    for (const Slice& slice : section.slices) {
        put_header(sink, section, slice);
        const Symbols indices =
            split_symbols(std::span(section.indices).subspan(slice.begin, slice.end - slice.begin),
                          slice.coding, slice.index_shift, scratch.data(), bytes);
        if (section.runs.empty()) {
            sink = put_chunks(sink, indices, slice.coding);
            continue;
        }
        const int first = slice.begin == 0 ? 0 : slice.begin + 1;
        const Symbols runs =
            split_symbols(std::span(section.runs).subspan(first, slice.end + 1 - first),
                          IndexCoding::Rice, slice.run_shift, scratch.data() + 2 * bytes, bytes);
        sink = put_chunks(sink, indices, slice.coding, runs);
    }
}

/// Grows `stream`, and returns a sink that goes on after its first `bits`.
BitSink resume(std::vector<uint8_t>& stream, size_t bits, size_t more_bytes) {
    stream.resize(std::max(stream.size(), bits / 8 + more_bytes));
    BitSink sink(stream.data() + bits / 8);
    sink.put(stream[bits / 8], bits % 8);
    return sink;
}

} // namespace

std::vector<uint8_t> compress_weights(std::span<const int16_t> weights) {
    if (weights.empty()) {
        return {};
    }
    // Sections are of one length, a multiple of the 64 weights in a step of the hardware's order.
    const size_t sections = divide_up(weights.size(), max_section_weights);
    const size_t length = round_up(divide_up(weights.size(), sections), 64);
    std::vector<uint8_t> stream;
    std::vector<uint8_t> scratch;
    size_t bits = 0;
    for (size_t at = 0; at < weights.size(); at += length) {
        const Section section =
            plan_section(weights.subspan(at, std::min(length, weights.size() - at)));
        if (at == 0) {
            stream.reserve(most_bytes(section) * sections * 33 / 32);
        }
        BitSink sink = resume(stream, bits, most_bytes(section));
        put_section(sink, section, scratch);
        bits = sink.bits_since(stream.data());
    }
    BitSink sink = resume(stream, bits, bit_slack_bytes);
    sink.put(end_marker, 3);
    bits += 3;
    sink.put(UINT8_MAX, 8);
    stream.resize(divide_up(bits, 8));
    stream.resize(round_up(stream.size(), stream_alignment), UINT8_MAX);
    return stream;
}

} // namespace carina::ethos_u
