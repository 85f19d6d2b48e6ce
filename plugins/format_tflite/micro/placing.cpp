#include "format_tflite/micro/placing.hpp"

#include "format_tflite/micro/kernel_memory.hpp"

#include <carina/byte_range.hpp>

#include <algorithm>

namespace carina::micro {
namespace {

/// The lodgers that have a place, filed by time so that a long model is not searched whole.
class Placed {
public:
    void add(const Lodger& lodger) {
        periods_.resize(std::max(periods_.size(), period_of(lodger.last) + 1));
        for (size_t i = period_of(lodger.first); i <= period_of(lodger.last); ++i) {
            periods_[i].push_back(&lodger);
        }
    }

    [[nodiscard]] int64_t lowest_gap(const Lodger& wanted) const {
        std::vector<ByteRange> taken;
        const size_t first = period_of(wanted.first);
        for (size_t i = first; i <= period_of(wanted.last) && i < periods_.size(); ++i) {
            for (const Lodger* other : periods_[i]) {
                const bool seen = i > first && period_of(other->first) < i;
                if (!seen && other->first <= wanted.last && wanted.first <= other->last) {
                    const int64_t begin = other->offset.value_or(0);
                    taken.push_back({begin, begin + other->bytes});
                }
            }
        }
        std::ranges::sort(taken, {}, &ByteRange::begin);
        int64_t offset = 0;
        for (const ByteRange& range : taken) {
            if (range.begin - offset >= wanted.bytes) {
                break;
            }
            offset = std::max(offset, range.end);
        }
        return offset;
    }

private:
    static size_t period_of(int moment) {
        constexpr size_t moments_per_period = 256; // It only trades memory for time.
        return static_cast<size_t>(moment - Lodger::start) / moments_per_period;
    }

    std::vector<std::vector<const Lodger*>> periods_;
};

} // namespace

int64_t place(std::vector<Lodger> lodgers) {
    for (Lodger& lodger : lodgers) {
        lodger.bytes = round_up(lodger.bytes, buffer_alignment);
    }
    // Of two that are equally large, the runtime takes the later first.
    std::ranges::reverse(lodgers);
    std::ranges::stable_sort(lodgers, std::greater{}, [](const Lodger& lodger) {
        return lodger.offset ? INT64_MAX : lodger.bytes;
    });
    Placed placed;
    int64_t end = 0;
    for (Lodger& lodger : lodgers) {
        const int64_t offset = lodger.offset ? *lodger.offset : placed.lowest_gap(lodger);
        lodger.offset = offset;
        placed.add(lodger);
        end = std::max(end, offset + lodger.bytes);
    }
    return end;
}

} // namespace carina::micro
