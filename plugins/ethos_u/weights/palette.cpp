// Chooses a section's palette from its histogram. The candidates hold the most frequent codes, in
// that order, and differ in size: an entry costs header bits and pushes up every other index, so
// it has to earn its place. Each is priced under its best single divisor.
#include "ethos_u/weights/section.hpp"

#include <algorithm>
#include <bit>
#include <bitset>
#include <functional>
#include <limits>

namespace carina::ethos_u::coding {
namespace {

constexpr int max_direct_offset = 31;
constexpr int unusable = std::numeric_limits<int>::max();

int bits_for(int value) {
    return std::bit_width(static_cast<unsigned>(value));
}

struct Statistics {
    const Histogram& counts;
    std::array<int, code_count + 1> at_least{}; ///< How many weights have this code or a higher.
    std::array<uint16_t, max_palette_size> ranked{};
    int distinct = 0;
    int highest = 0;
};

Statistics gather(const Histogram& counts, bool zero_first) {
    Statistics statistics{counts};
    std::array<int, code_count> keys; // The count, then the lower code.
    for (int code = code_count - 1; code >= 0; --code) {
        statistics.at_least[code] = statistics.at_least[code + 1] + counts[code];
        statistics.highest = std::max(statistics.highest, counts[code] > 0 ? code : 0);
        keys[statistics.distinct] = counts[code] * code_count + (code_count - 1 - code);
        statistics.distinct += counts[code] > 0 ? 1 : 0;
    }
    if (zero_first) {
        keys[statistics.distinct - 1] = std::numeric_limits<int>::max();
    }
    const int kept = std::min(statistics.distinct, max_palette_size);
    // Low codes tend to be frequent, and a partial sort is quickest when it meets its winners
    // first.
    std::reverse(keys.begin(), keys.begin() + statistics.distinct);
    std::partial_sort(keys.begin(), keys.begin() + kept, keys.begin() + statistics.distinct,
                      std::greater<>());
    for (int rank = 0; rank < kept; ++rank) {
        statistics.ranked[rank] = static_cast<uint16_t>(code_count - 1 - keys[rank] % code_count);
    }
    return statistics;
}

struct Candidate {
    Palette palette;
    int highest_index = 0;
    bool complete = false; ///< Every code is in the palette.
};

Candidate most_frequent(const Statistics& statistics, int size) {
    Candidate candidate{.complete = size == statistics.distinct};
    Palette& palette = candidate.palette;
    std::bitset<code_count> listed;
    palette.size = size;
    for (int index = 0; index < size; ++index) {
        palette.codes[index] = statistics.ranked[index];
        palette.entry_bits = std::max(palette.entry_bits, bits_for(palette.codes[index]));
        listed[palette.codes[index]] = true;
    }
    if (candidate.complete) {
        candidate.highest_index = size - 1;
        palette.raw_bits = bits_for(size - 1);
        return candidate;
    }
    const auto is_direct = [&](int code) { return statistics.counts[code] > 0 && !listed[code]; };
    while (palette.direct_offset < max_direct_offset && !is_direct(palette.direct_offset)) {
        ++palette.direct_offset;
    }
    int highest = statistics.highest;
    while (!is_direct(highest)) {
        --highest;
    }
    candidate.highest_index = highest - palette.direct_offset + size;
    if (size == 0) {
        palette.raw_bits = palette.entry_bits = std::max(2, bits_for(candidate.highest_index));
    }
    return candidate;
}

/// The sum of `index >> shift` over the section. It first takes every code as direct, which is a
/// few lookups, one for each quotient, and then corrects the palette's entries.
int quotient_sum(const Statistics& statistics, const Candidate& candidate, int shift) {
    const Palette& palette = candidate.palette;
    const int to_index = palette.size - palette.direct_offset;
    const int most = candidate.complete ? 0 : candidate.highest_index >> shift;
    int sum = 0;
    for (int quotient = 1; quotient <= most; ++quotient) {
        sum += statistics.at_least[std::max(0, (quotient << shift) - to_index)];
    }
    for (int index = 0; index < palette.size; ++index) {
        const int code = palette.codes[index];
        const int as_direct = std::clamp((code + to_index) >> shift, 0, most);
        sum += statistics.counts[code] * ((index >> shift) - as_direct);
    }
    return sum;
}

int price(const Statistics& statistics, const Candidate& candidate) {
    if (candidate.highest_index >= code_count) {
        return unusable;
    }
    const int count = statistics.at_least[0];
    int best = candidate.palette.raw_bits < 0 ? unusable : count * candidate.palette.raw_bits;
    int coarser = quotient_sum(statistics, candidate, max_index_shift + 1);
    for (int shift = max_index_shift; shift >= 0; --shift) {
        const int sum = quotient_sum(statistics, candidate, shift);
        const bool truncates = candidate.highest_index >> shift <= 2;
        best = std::min(best, count * (shift + 1) + sum - (truncates ? coarser : 0));
        // A finer divisor saves a bit a weight, and at least doubles the quotients. A few
        // that pass the limit do no harm, since they can have slices of their own.
        if (sum > count || (candidate.highest_index * 2 >> shift) > max_index_quotient * 4) {
            break;
        }
        coarser = sum;
    }
    return best + candidate.palette.header_bits();
}

} // namespace

Palette choose_palette(const Histogram& counts, bool zero_first) {
    const Statistics statistics = gather(counts, zero_first);
    Candidate best = most_frequent(statistics, 0);
    int best_bits = price(statistics, best);
    for (const int wanted : {2, 3, 5, 8, 16, 24, max_palette_size}) {
        const int size = std::min(wanted, statistics.distinct);
        Candidate candidate = most_frequent(statistics, size);
        if (size == 1) { // A palette has two entries at least.
            candidate.palette.size = 2;
            candidate.palette.raw_bits = 1;
            candidate.palette.codes[1] = candidate.palette.codes[0] ^ 1U;
        }
        if (const int bits = price(statistics, candidate); bits < best_bits) {
            best = candidate;
            best_bits = bits;
        }
        if (candidate.complete) {
            break;
        }
    }
    return best.palette;
}

} // namespace carina::ethos_u::coding
