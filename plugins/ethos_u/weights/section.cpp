// Plans a section with zero runs, without them, or both ways if its share of zeros leaves a doubt.
//
// Zero runs cost every other weight a bit. Padding comes in long stretches, and is often cheaper
// without them, as a slice of its own at one bit a zero. So such stretches become segments.
#include "ethos_u/weights/section.hpp"

#include <algorithm>
#include <cstring>

namespace carina::ethos_u::coding {
namespace {

constexpr int segment_length = 128;
constexpr int min_stretch = 16; ///< Fewer zeros never pay for two slice headers.

/// Tables are looked up by a weight's low nine bits, which is quicker than making its code.
unsigned key_of(int16_t weight) {
    return static_cast<unsigned>(weight) % code_count;
}

unsigned key_of_code(int code) {
    return key_of(static_cast<int16_t>(code % 2 == 0 ? code / 2 : -(code / 2)));
}

constexpr int minus_zero = 1; ///< The one code that no weight has.

Histogram count_codes(std::span<const int16_t> weights) {
    // Four tables, so that equal neighbours do not wait for each other's increment.
    std::array<std::array<uint16_t, code_count>, 4> partial{};
    size_t at = 0;
    for (; at + partial.size() <= weights.size(); at += partial.size()) {
#pragma GCC unroll 4
        for (size_t lane = 0; lane < partial.size(); ++lane) {
            ++partial[lane][key_of(weights[at + lane])];
        }
    }
    for (; at < weights.size(); ++at) {
        ++partial[0][key_of(weights[at])];
    }
    for (int key = 0; key < code_count; ++key) {
        partial[0][key] += partial[1][key] + partial[2][key] + partial[3][key];
    }
    Histogram counts;
    for (int code = 0; code < code_count; code += 2) {
        counts[code] = partial[0][key_of_code(code)];
        counts[code + 1] = partial[0][key_of_code(code + 1)];
    }
    counts[minus_zero] = 0;
    return counts;
}

std::array<uint16_t, code_count> indices_by_key(const Palette& palette) {
    std::array<uint16_t, code_count> table{};
    const int to_index = palette.size - palette.direct_offset;
    for (int code = code_count - 2; code >= 0; code -= 2) {
        table[key_of_code(code + 1)] = static_cast<uint16_t>(code + 1 + to_index);
        table[key_of_code(code)] = static_cast<uint16_t>(code + to_index);
    }
    for (int index = palette.size - 1; index >= 0; --index) {
        table[key_of_code(palette.codes[index])] = static_cast<uint16_t>(index);
    }
    return table;
}

void add_segments(std::vector<Segment>& segments, int begin, int end) {
    for (; begin < end; begin += segment_length) {
        segments.push_back({begin, std::min(begin + segment_length, end)});
    }
}

bool is_zero_group(const int16_t* weights) {
    std::array<uint64_t, 2> halves{};
    std::memcpy(halves.data(), weights, sizeof halves);
    return (halves[0] | halves[1]) == 0;
}

std::vector<Segment> segments_around_zeros(std::span<const int16_t> weights) {
    const int count = static_cast<int>(weights.size());
    constexpr int group = group_size;
    std::vector<Segment> segments;
    segments.reserve(count / segment_length + 1);
    int done = 0;
    for (int at = 0; at + group <= count; at += group) {
        const int begin = at;
        while (at + group <= count && is_zero_group(&weights[at])) {
            at += group;
        }
        if (at - begin >= min_stretch) {
            add_segments(segments, done, begin);
            segments.push_back({begin, at, true});
            done = at;
        }
    }
    add_segments(segments, done, count);
    return segments;
}

Section plan_without_runs(std::span<const int16_t> weights, Histogram counts,
                          std::span<const Segment> segments, int stretched_zeros) {
    if (stretched_zeros > 0) {
        counts[0] -= stretched_zeros - 1;
    }
    Section section{choose_palette(counts, stretched_zeros > 0)};
    const auto table = indices_by_key(section.palette);
    section.indices.resize(weights.size() + group_size);
    uint16_t* indices = section.indices.data();
#pragma GCC unroll 4
    for (size_t at = 0; at < weights.size(); ++at) {
        indices[at] = table[key_of(weights[at])];
    }
    choose_slices(section, segments);
    return section;
}

Section plan_with_runs(std::span<const int16_t> weights, Histogram counts) {
    const int total = static_cast<int>(weights.size());
    // A slice needs an index, so if all weights are zero the first of them gets one.
    const int count = std::max(1, total - counts[0]);
    counts[0] = counts[0] == total ? 1 : 0;
    Section section{choose_palette(counts, false)};
    section.indices.resize(count + group_size);
    section.runs.resize(count + 1 + group_size);

    // `runs` first holds where each indexed weight lies, and then the gaps between those places.
    uint16_t* runs = section.runs.data();
    if (counts[0] == 0) {
        uint16_t* next = runs;
#pragma GCC unroll 4
        for (int at = 0; at < total; ++at) {
            *next = static_cast<uint16_t>(at);
            next += weights[at] != 0 ? 1 : 0;
        }
    }
    const auto table = indices_by_key(section.palette);
    int after_last = 0;
    for (int index = 0; index < count; ++index) {
        const int place = runs[index];
        section.indices[index] = table[key_of(weights[place])];
        runs[index] = static_cast<uint16_t>(place - after_last);
        after_last = place + 1;
    }
    runs[count] = static_cast<uint16_t>(total - after_last);

    std::vector<Segment> segments;
    add_segments(segments, 0, count);
    choose_slices(section, segments);
    return section;
}

} // namespace

Section plan_section(std::span<const int16_t> weights) {
    const int total = static_cast<int>(weights.size());
    const Histogram counts = count_codes(weights);
    const std::vector<Segment> segments = segments_around_zeros(weights);
    int stretched_zeros = 0;
    for (const Segment& segment : segments) {
        stretched_zeros += segment.all_zero ? segment.end - segment.begin : 0;
    }
    const int scattered_zeros = counts[0] - stretched_zeros;
    if (scattered_zeros * 5 > (total - stretched_zeros) * 3) {
        return plan_with_runs(weights, counts);
    }
    Section plain = plan_without_runs(weights, counts, segments, stretched_zeros);
    if (scattered_zeros * 10 + stretched_zeros * 5 < total) {
        return plain;
    }
    Section sparse = plan_with_runs(weights, counts);
    return std::move(sparse.bits < plain.bits ? sparse : plain);
}

} // namespace carina::ethos_u::coding
