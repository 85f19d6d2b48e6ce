// Cuts a section into slices. Every segment is priced under every coding, and a shortest path
// through the segments pays for a slice header wherever the coding changes. Indices and zero runs
// each get a path of their own; a slice ends where either changes.
#include "ethos_u/weights/section.hpp"

#include <algorithm>
#include <cstring>

namespace carina::ethos_u::coding {
namespace {

constexpr int unusable = 1 << 24;
constexpr int filler_bits = 6; ///< The mean unused end of a slice's last unary field.

/// An index mode is a shift, a shift with truncation, or raw.
constexpr int shifts = max_index_shift + 1;
constexpr int raw_mode = 2 * shifts;
using IndexPrices = std::array<int, raw_mode + 1>;
using RunPrices = std::array<int, max_run_shift + 1>;

using Group = int16_t __attribute__((vector_size(group_size * sizeof(int16_t))));

int sum_of(Group group) {
    std::array<uint64_t, 2> halves{};
    std::memcpy(halves.data(), &group, sizeof group);
    return static_cast<int>((halves[0] + halves[1]) * 0x0001'0001'0001'0001 >> 48);
}

struct Quotients {
    std::array<int, shifts + 1> sums{}; ///< Of `value >> shift`, by shift.
    int highest = 0;
};

/// The values must sum to less than 65536.
Quotients quotients_of(const uint16_t* values, const Segment& segment) {
    Quotients result;
    if (segment.all_zero) {
        return result;
    }
    std::array<Group, shifts + 1> sums{};
    Group highest{};
    for (int at = segment.begin; at < segment.end; at += group_size) {
        Group group;
        std::memcpy(&group, values + at, sizeof group);
        highest = group > highest ? group : highest;
#pragma GCC unroll 8
        for (size_t shift = 0; shift < sums.size(); ++shift) {
            sums[shift] += group >> shift;
        }
    }
#pragma GCC unroll 8
    for (size_t shift = 0; shift < sums.size(); ++shift) {
        result.sums[shift] = sum_of(sums[shift]);
    }
    for (size_t lane = 0; lane < group_size; ++lane) {
        result.highest = std::max<int>(result.highest, highest[lane]);
    }
    return result;
}

IndexPrices index_prices(const Section& section, const Segment& segment) {
    const auto [sums, highest] = quotients_of(section.indices.data(), segment);
    const int count = segment.end - segment.begin;
    IndexPrices prices;
#pragma GCC unroll 8
    for (int shift = 0; shift < shifts; ++shift) {
        const int bits = count * (shift + 1) + sums[shift];
        prices[shift] = highest >> shift <= max_index_quotient ? bits : unusable;
        // Truncation saves a bit on each quotient of 2, and those are what the next shift counts.
        prices[shifts + shift] = highest >> shift <= 2 ? bits - sums[shift + 1] : unusable;
    }
    prices[raw_mode] = section.palette.raw_bits < 0 ? unusable : count * section.palette.raw_bits;
    return prices;
}

RunPrices run_prices(const Section& section, const Segment& segment) {
    const auto sums = quotients_of(section.runs.data() + 1, segment).sums;
    RunPrices prices;
    for (int shift = 0; shift <= max_run_shift; ++shift) {
        prices[shift] = (segment.end - segment.begin) * (shift + 1) + sums[shift];
        if (segment.begin == 0) {
            prices[shift] += shift + 1 + (section.runs[0] >> shift);
        }
    }
    return prices;
}

struct Path {
    std::vector<uint8_t> modes; ///< By segment.
    int bits = 0;               ///< Without the changes.
};

template <typename Price>
Path cheapest_path(std::span<const Segment> segments, int change_bits, Price price) {
    using Prices = decltype(price(segments[0]));
    struct Step {
        Prices totals; ///< Of the best path that ends here in each mode.
        int best;
    };
    std::vector<Step> steps;
    steps.reserve(segments.size());
    Step last{};
    for (const Segment& segment : segments) {
        const Prices prices = price(segment);
        const int changed = last.best + change_bits;
        last.best = unusable;
        for (size_t mode = 0; mode < prices.size(); ++mode) {
            last.totals[mode] = std::min(last.totals[mode], changed) + prices[mode];
            last.best = std::min(last.best, last.totals[mode]);
        }
        steps.push_back(last);
    }

    const auto best_mode = [](const Step& step) {
        return static_cast<uint8_t>(std::ranges::find(step.totals, step.best) -
                                    step.totals.begin());
    };
    Path path{std::vector<uint8_t>(segments.size()), last.best};
    uint8_t mode = best_mode(last);
    for (size_t at = segments.size(); at-- > 0;) {
        if (steps[at].totals[mode] > steps[at].best + change_bits) {
            mode = best_mode(steps[at]);
            path.bits -= change_bits;
        }
        path.modes[at] = mode;
    }
    return path;
}

Slice slice_in_mode(const Section& section, int begin, int index_mode, int run_shift) {
    if (index_mode == raw_mode) {
        return {begin, begin, IndexCoding::Raw, section.palette.raw_bits, run_shift};
    }
    return {begin, begin, index_mode < shifts ? IndexCoding::Rice : IndexCoding::Truncated,
            index_mode % shifts, run_shift};
}

} // namespace

void choose_slices(Section& section, std::span<const Segment> segments) {
    const bool has_runs = !section.runs.empty();
    const int change_bits = slice_header_bits + filler_bits * (has_runs ? 2 : 1);
    const Path indices = cheapest_path(
        segments, change_bits, [&](const Segment& part) { return index_prices(section, part); });
    const Path runs =
        has_runs ? cheapest_path(segments, change_bits,
                                 [&](const Segment& part) { return run_prices(section, part); })
                 : Path{std::vector<uint8_t>(segments.size())};

    for (size_t at = 0; at < segments.size(); ++at) {
        if (at == 0 || indices.modes[at] != indices.modes[at - 1] ||
            runs.modes[at] != runs.modes[at - 1]) {
            section.slices.push_back(
                slice_in_mode(section, segments[at].begin, indices.modes[at], runs.modes[at]));
        }
        section.slices.back().end = segments[at].end;
    }
    section.bits = section.palette.header_bits() + indices.bits + runs.bits +
                   static_cast<int64_t>(section.slices.size()) * change_bits;
}

} // namespace carina::ethos_u::coding
