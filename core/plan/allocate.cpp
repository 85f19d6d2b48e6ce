// Two items that are alive together forbid an interval of distances between their offsets. Where an
// output grows while its input shrinks, that interval is short on one side: the output may start a
// few rows below the input. For two maps of 100 rows under a 3x3 kernel, the output may not start
// between 2 rows below the input and 100 above it. Nothing else here knows about overwriting.
//
// Items are placed one by one, each as low as it goes or as high as it goes below a ceiling. A few
// plausible orders are tried first. If none reaches the bound, a seeded local search moves items
// that broke the ceiling, and their neighbours, forward in the order or to the other side.
// Where thousands of items are alive together, their pairs are too many to keep, and first fit
// serves.
#include "plan/allocate.hpp"

#include <algorithm>
#include <numeric>
#include <random>

namespace carina {
namespace {

/// The local search gives up after so many visits to a placed item's neighbours, or so many trials
/// in each of so many rounds. They are tuned: more costs compile time, and seldom finds a smaller
/// size.
constexpr int64_t search_work = 600'000;
constexpr int most_trials = 1500, rounds = 4;
/// In an arena this small, as an unrolled recurrence has, one misplaced item costs several percent.
/// So where the very smallest is asked for, the search goes on for so many times as long.
constexpr int64_t tiny_bytes = 8192;
constexpr int tiny_effort = 12;
/// Past so many pairs of items that are alive together, their list costs too much memory and time.
constexpr size_t most_pairs = 1 << 20, more_pairs_per_item = 64;

/// `offset - offsets[other]` must not lie strictly between `low` and `high`.
struct Conflict {
    size_t other = 0;
    int64_t low = 0, high = 0;
};
using Conflicts = std::vector<std::vector<Conflict>>;

/// Walks an item's extents forward in time.
class ExtentCursor {
public:
    explicit ExtentCursor(const Item& item) : item_(item) {}

    ByteRange at(int step) {
        while (next_ < item_.extents.size() && item_.extents[next_].step <= step) {
            ++next_;
        }
        return next_ == 0 ? ByteRange{0, item_.size_bytes} : item_.extents[next_ - 1].bytes;
    }
    [[nodiscard]] int next_change() const {
        return next_ < item_.extents.size() ? item_.extents[next_].step : item_.steps.end;
    }

private:
    const Item& item_;
    size_t next_ = 0;
};

/// The forbidden values of a's offset less b's; empty if there are none.
ByteRange forbidden(const Item& a, const Item& b) {
    ByteRange distances{INT64_MAX, INT64_MIN};
    ExtentCursor in_a(a);
    ExtentCursor in_b(b);
    const int end = std::min(a.steps.end, b.steps.end);
    for (int step = std::max(a.steps.begin, b.steps.begin); step < end;
         step = std::min(in_a.next_change(), in_b.next_change())) {
        const ByteRange p = in_a.at(step);
        const ByteRange q = in_b.at(step);
        if (!p.empty() && !q.empty()) {
            distances = {std::min(distances.begin, q.begin - p.end),
                         std::max(distances.end, q.end - p.begin)};
        }
    }
    return distances;
}

template <class Key> std::vector<size_t> sorted_by(size_t count, Key key) {
    std::vector<size_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, key);
    return order;
}

/// Calls `visit` with each item, by its first step, and the earlier ones that are still alive.
template <class Visit> void sweep(const std::vector<Item>& items, Visit visit) {
    std::vector<size_t> alive;
    for (const size_t a : sorted_by(items.size(), [&](size_t i) { return items[i].steps.begin; })) {
        std::erase_if(alive, [&](size_t b) { return items[b].steps.end <= items[a].steps.begin; });
        visit(a, alive);
        alive.push_back(a);
    }
}

Conflicts conflicts_of(const std::vector<Item>& items) {
    Conflicts conflicts(items.size());
    sweep(items, [&](size_t a, const std::vector<size_t>& alive) {
        for (const size_t b : alive) {
            if (const ByteRange distances = forbidden(items[a], items[b]); !distances.empty()) {
                conflicts[a].push_back({b, distances.begin, distances.end});
                conflicts[b].push_back({a, -distances.end, -distances.begin});
            }
        }
    });
    return conflicts;
}

/// The lowest offset from `offset` on at which the item lies across no seam.
int64_t past_seams(const Item& item, int64_t offset, std::span<const int64_t> seams) {
    for (const int64_t seam : seams) {
        offset = offset < seam && seam < offset + item.size_bytes ? seam : offset;
    }
    return offset;
}

Allocation first_fit(const std::vector<Item>& items, std::span<const int64_t> seams) {
    Allocation allocation{std::vector<int64_t>(items.size())};
    std::vector<int64_t>& offsets = allocation.offsets;
    std::vector<size_t> rising; // Those that are alive, by offset.
    const auto turn = [&](size_t i) {
        return std::pair(items[i].steps.begin, static_cast<uint64_t>(items[i].fixed_offset));
    };
    for (const size_t a : sorted_by(items.size(), turn)) {
        const Item& item = items[a];
        std::erase_if(rising, [&](size_t b) { return items[b].steps.end <= item.steps.begin; });
        offsets[a] = item.fixed_offset < 0 ? past_seams(item, 0, seams) : item.fixed_offset;
        auto above = rising.begin();
        for (; above != rising.end() && offsets[*above] < offsets[a] + item.size_bytes; ++above) {
            const int64_t end =
                round_up(offsets[*above] + items[*above].size_bytes, item.alignment_bytes);
            offsets[a] = past_seams(item, std::max(offsets[a], end), seams);
        }
        rising.insert(above, a);
        allocation.size_bytes = std::max(allocation.size_bytes, offsets[a] + item.size_bytes);
    }
    return allocation;
}

/// What the local search changes: the order in which items are placed, and the side of each.
struct Arrangement {
    std::vector<size_t> order;
    std::vector<bool> high; ///< By item: placed against the ceiling.
    /// By item: where it went when last placed, and whether that may have changed since.
    std::vector<int64_t> offsets;
    std::vector<bool> stale;
};

class Allocator {
public:
    Allocator(const std::vector<Item>& items, std::span<const int64_t> seams)
        : items_(items), seams_(seams), conflicts_(conflicts_of(items)) {
        for (const Item& item : items) {
            fixed_offsets_.push_back(item.fixed_offset);
        }
        best_.size_bytes = INT64_MAX;
    }

    Allocation run(int64_t enough_bytes) {
        const std::vector<int64_t> in_use = bytes_in_use(items_);
        const int unit =
            std::ranges::min_element(items_, {}, &Item::alignment_bytes)->alignment_bytes;
        const int64_t bound = round_up(std::ranges::max(in_use), unit);
        enough_ = std::max(bound, enough_bytes);
        Arrangement start;
        double least_excess = 0;
        for (Arrangement& arrangement : first_arrangements(in_use)) {
            const double excess = attempt(arrangement, enough_);
            if (done()) {
                return best_;
            }
            if (start.order.empty() || excess < least_excess) {
                least_excess = excess;
                start = std::move(arrangement);
            }
        }
        // The bound may be out of reach, so later rounds aim just below the best so far.
        for (int round = 1; round <= rounds && !done(); ++round) {
            const int64_t gap = round == 1 ? 0 : (best_.size_bytes - enough_) / 2 / unit * unit;
            improve(start, enough_ + gap, search_work * round / rounds, most_trials);
        }
        if (enough_bytes == 0 && !done() && bound <= tiny_bytes) {
            improve(start, enough_, search_work * tiny_effort, most_trials * tiny_effort);
        }
        return best_;
    }

private:
    [[nodiscard]] bool done() const { return best_.size_bytes <= enough_; }

    /// An item that a neighbour may follow through memory goes to the side that allows it.
    [[nodiscard]] std::vector<bool> sides_for_overwriting() const {
        std::vector<bool> high(items_.size());
        for (size_t i = 0; i < items_.size(); ++i) {
            int64_t most_saved = 0;
            for (const Conflict& conflict : conflicts_[i]) {
                const int64_t above = items_[conflict.other].size_bytes - conflict.high;
                const int64_t below = items_[i].size_bytes + conflict.low;
                if (std::abs(above - below) > most_saved) {
                    most_saved = std::abs(above - below);
                    high[i] = above > below;
                }
            }
        }
        return high;
    }

    [[nodiscard]] std::vector<Arrangement>
    first_arrangements(const std::vector<int64_t>& in_use) const {
        const size_t count = items_.size();
        std::vector<int64_t> pressure;
        for (const Item& item : items_) {
            pressure.push_back(*std::max_element(in_use.begin() + item.steps.begin,
                                                 in_use.begin() + item.steps.end));
        }
        const auto by_size = [&](size_t i) { return -items_[i].size_bytes; };
        const auto by_pressure = [&](size_t i) {
            return std::tuple(-pressure[i], -items_[i].steps.size(), by_size(i));
        };
        // An output and its input move through the middle, so what stands still goes outside.
        // Pressures count as equal within an eighth of the size that is aimed at.
        const auto still_first = [&](size_t i) {
            return std::tuple(-pressure[i] / std::max<int64_t>(enough_ / 8, 1),
                              !items_[i].extents.empty(), by_size(i));
        };
        const auto by_time = [&](size_t i) { return std::pair(items_[i].steps.begin, by_size(i)); };
        const std::vector<bool> low(count);
        const std::vector<bool> sided = sides_for_overwriting();
        const auto marked_last = [&](size_t i) {
            return std::pair(items_[i].placed_last, by_size(i));
        };
        return {{sorted_by(count, marked_last), low}, {sorted_by(count, by_size), low},
                {sorted_by(count, by_pressure), low}, {sorted_by(count, still_first), sided},
                {sorted_by(count, by_size), sided},   {sorted_by(count, by_pressure), sided},
                {sorted_by(count, by_time), sided}};
    }

    int64_t fit(size_t index, bool high, int64_t ceiling) {
        const Item& item = items_[index];
        if (item.fixed_offset >= 0) {
            return item.fixed_offset;
        }
        taken_.clear();
        for (const int64_t seam : seams_) {
            taken_.push_back({seam - item.size_bytes, seam});
        }
        for (const Conflict& conflict : conflicts_[index]) {
            if (const int64_t at = offsets_[conflict.other]; at >= 0) {
                taken_.push_back({at + conflict.low, at + conflict.high});
            }
        }
        const auto round_down = [&](int64_t at) { return at & -int64_t{item.alignment_bytes}; };
        if (high) {
            std::ranges::sort(taken_, std::greater{}, &ByteRange::end);
            int64_t at = round_down(ceiling - item.size_bytes);
            for (const ByteRange& range : taken_) {
                at = range.begin < at && at < range.end ? round_down(range.begin) : at;
            }
            if (at >= 0) {
                return at;
            }
        }
        std::ranges::sort(taken_, {}, &ByteRange::begin);
        int64_t at = 0;
        for (const ByteRange& range : taken_) {
            at =
                range.begin < at && at < range.end ? round_up(range.end, item.alignment_bytes) : at;
        }
        return at;
    }

    void disturb_neighbours(Arrangement& arrangement, size_t item) const {
        for (const Conflict& conflict : conflicts_[item]) {
            arrangement.stale[conflict.other] = true;
        }
    }

    /// Works out only the offsets that are stale, and those that a change of theirs upsets.
    int64_t place(Arrangement& arrangement, int64_t ceiling) {
        arrangement.offsets.resize(items_.size());
        arrangement.stale.resize(items_.size(), true);
        offsets_ = fixed_offsets_;
        int64_t size = 0;
        for (const size_t i : arrangement.order) {
            work_ += std::ssize(conflicts_[i]) + 4;
            offsets_[i] = arrangement.stale[i] ? fit(i, arrangement.high[i], ceiling)
                                               : arrangement.offsets[i];
            if (offsets_[i] != arrangement.offsets[i]) {
                disturb_neighbours(arrangement, i);
            }
            size = std::max(size, offsets_[i] + items_[i].size_bytes);
        }
        arrangement.offsets = offsets_;
        arrangement.stale.assign(items_.size(), false);
        return size;
    }

    /// Gives how badly the arrangement breaks the ceiling, and notes the items that do.
    double attempt(Arrangement& arrangement, int64_t ceiling) {
        const int64_t size = place(arrangement, ceiling);
        double excess = 0;
        too_high_.clear();
        for (size_t i = 0; i < items_.size(); ++i) {
            if (const int64_t over = offsets_[i] + items_[i].size_bytes - ceiling; over > 0) {
                excess += static_cast<double>(over) * static_cast<double>(over);
                too_high_.push_back(i);
            }
        }
        if (size < best_.size_bytes) {
            best_ = {offsets_, size};
            settle();
        }
        return excess;
    }

    /// Lets everything sink, which leaves the free space in one piece at the top.
    void settle() {
        Arrangement by_offset{sorted_by(items_.size(), [&](size_t i) { return offsets_[i]; }),
                              std::vector<bool>(items_.size())};
        if (const int64_t size = place(by_offset, 0); size <= best_.size_bytes) {
            best_ = {offsets_, size};
        }
    }

    /// Takes the culprit or an item near it, and changes its side, moves it forward, or both.
    void mutate(Arrangement& arrangement, size_t culprit) {
        size_t item = culprit;
        for (auto hops = random_() % 3; hops > 0 && !conflicts_[item].empty(); --hops) {
            item = conflicts_[item][random_() % conflicts_[item].size()].other;
        }
        arrangement.stale[item] = true;
        disturb_neighbours(arrangement, item);
        const auto move = random_() % 4;
        if (move <= 1) {
            arrangement.high[item] = !arrangement.high[item];
        }
        if (move >= 1 && !conflicts_[item].empty()) {
            const size_t other = conflicts_[item][random_() % conflicts_[item].size()].other;
            std::erase(arrangement.order, item);
            const auto at =
                move == 3 ? arrangement.order.begin() : std::ranges::find(arrangement.order, other);
            arrangement.order.insert(at, item);
        }
    }

    void improve(Arrangement& arrangement, int64_t ceiling, int64_t work_limit, int trials) {
        arrangement.stale.assign(items_.size(), true); // The ceiling is another.
        double excess = attempt(arrangement, ceiling);
        std::vector<size_t> culprits = too_high_;
        for (int trial = 0; trial < trials && work_ < work_limit && !culprits.empty() && !done();
             ++trial) {
            Arrangement next = arrangement;
            const size_t culprit = culprits[random_() % culprits.size()];
            for (auto changes = 1 + random_() % 3; changes > 0; --changes) {
                mutate(next, culprit);
            }
            if (const double next_excess = attempt(next, ceiling); next_excess <= excess) {
                excess = next_excess;
                arrangement = std::move(next);
                culprits = too_high_;
            }
        }
    }

    const std::vector<Item>& items_;
    std::span<const int64_t> seams_;
    Conflicts conflicts_;
    std::vector<int64_t> fixed_offsets_;
    int64_t enough_ = 0, work_ = 0;
    Allocation best_;
    std::vector<int64_t> offsets_;
    std::vector<size_t> too_high_;
    std::vector<ByteRange> taken_;
    std::minstd_rand random_;
};

} // namespace

void Item::set_extent(int step, ByteRange bytes) {
    if (!extents.empty() && extents.back().step == step) {
        extents.pop_back();
    }
    if (extents.empty() || extents.back().bytes != bytes) {
        extents.push_back({step, bytes});
    }
}

Allocation allocate(const std::vector<Item>& items, int64_t enough_bytes,
                    std::span<const int64_t> seams) {
    size_t pairs = 0;
    sweep(items, [&](size_t, const std::vector<size_t>& alive) { pairs += alive.size(); });
    const bool crowded = pairs > most_pairs + more_pairs_per_item * items.size();
    return items.empty() || crowded ? first_fit(items, seams)
                                    : Allocator(items, seams).run(enough_bytes);
}

bool is_valid(const std::vector<Item>& items, const std::vector<int64_t>& offsets,
              std::span<const int64_t> seams) {
    bool valid = true;
    const auto bytes = [&](size_t i) {
        return ByteRange{offsets[i], offsets[i] + items[i].size_bytes};
    };
    sweep(items, [&](size_t a, const std::vector<size_t>& alive) {
        const auto collides = [&](size_t b) {
            if (!bytes(a).meets(bytes(b))) {
                return false;
            }
            const ByteRange distances = forbidden(items[a], items[b]);
            const int64_t distance = offsets[a] - offsets[b];
            return distances.begin < distance && distance < distances.end;
        };
        valid = valid && offsets[a] >= 0 && offsets[a] % items[a].alignment_bytes == 0 &&
                past_seams(items[a], offsets[a], seams) == offsets[a] &&
                (items[a].fixed_offset < 0 || items[a].fixed_offset == offsets[a]) &&
                std::ranges::none_of(alive, collides);
    });
    return valid;
}

std::vector<int64_t> bytes_in_use(const std::vector<Item>& items) {
    std::vector<int64_t> changes;
    for (const Item& item : items) {
        changes.resize(std::max(changes.size(), static_cast<size_t>(item.steps.end) + 1));
        ExtentCursor cursor(item);
        int64_t held = 0;
        for (int step = item.steps.begin; step < item.steps.end; step = cursor.next_change()) {
            const int64_t now = cursor.at(step).size();
            changes[static_cast<size_t>(step)] += now - held;
            held = now;
        }
        changes[static_cast<size_t>(item.steps.end)] -= held;
    }
    std::partial_sum(changes.begin(), changes.end(), changes.begin());
    return changes;
}

int64_t least_span(const Item& a, const Item& b) {
    const ByteRange distances = forbidden(a, b);
    const int64_t larger = std::max(a.size_bytes, b.size_bytes);
    if (distances.empty()) {
        return larger;
    }
    const int64_t span = std::min(distances.end + a.size_bytes, b.size_bytes - distances.begin);
    return round_up(std::max(span, larger), a.alignment_bytes);
}

} // namespace carina
