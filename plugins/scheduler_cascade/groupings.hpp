// The groups that one order allows, and the memory that each needs at each stripe height.
#pragma once

#include "features.hpp"

#include <carina/scheduler.hpp>

#include <limits>
#include <unordered_map>

namespace carina::cascade {

/// How a group's tasks are cut into stripes. With 8 rows, two tasks that are 64 and 32 rows high
/// make 8 and 4 rows at a time `in_proportion`, and otherwise 8 each.
struct Striping {
    int rows = 0; ///< Of the group's tallest task; 0: nothing is cut.
    bool in_proportion = false;
    Tiling tiling; ///< Set only to ask what strips would save.

    bool operator==(const Striping&) const = default;
};

/// A cut is the position between two tasks: cut i is just before task i. A cut is lighter than
/// another if fewer bytes are alive across it.
class Groupings {
public:
    /// Counts the bytes of `memory`, with the layouts and memories of `choices`.
    Groupings(Problem& problem, const Features& features, const Order& order, Schedule choices,
              Memory memory);

    [[nodiscard]] int size() const { return static_cast<int>(order.tasks.size()); }
    [[nodiscard]] TaskId task(int position) const {
        return order.tasks[static_cast<size_t>(position)];
    }
    [[nodiscard]] int64_t live_bytes(int cut) const { return live_[static_cast<size_t>(cut)]; }
    /// Whether the task before the cut makes a buffer in the arena that could be in the cache.
    [[nodiscard]] bool spills(int cut) const { return spills_[static_cast<size_t>(cut)]; }
    /// Whether neither end of the group could move inwards to a lighter cut.
    [[nodiscard]] bool has_light_ends(Range positions) const {
        return cut_bytes(positions.begin) <= cut_bytes(positions.begin + 1) &&
               cut_bytes(positions.end) <= cut_bytes(positions.end - 1);
    }

    /// False if the constants lie in SRAM anyway, or the memory counted is not the SRAM.
    [[nodiscard]] bool stages() const;

    /// The rising ends of the groups of several tasks that are worth trying from `begin` on.
    const std::vector<int>& ends(int begin);
    /// The stripe heights worth trying, the tallest first.
    [[nodiscard]] std::vector<int> heights(Range positions) const;
    /// Whether `in_proportion` makes a difference.
    [[nodiscard]] bool has_unequal_heights(Range positions) const;
    /// The peak of the buffers, those that only pass by included.
    int64_t peak_bytes(Range positions, Striping striping);
    /// With the lowest stripes, and in those strips; INT64_MAX if that cannot be.
    int64_t least_peak_bytes(Range positions, Tiling tiling = {});

    /// Writes the group's stripe heights, and the memory and layout of its rings.
    void apply(Range positions, Striping striping, Schedule& schedule) const;
    /// Undoes `apply` on `choices`, and whatever else was chosen for those tasks.
    void reset(Range positions);

    Problem& problem;
    const Features& features;
    const Order& order;
    Schedule choices;
    int64_t stripes_simulated = 0; ///< Roughly: a measure of effort that needs no clock.

private:
    [[nodiscard]] int64_t cut_bytes(int cut) const { return cut_bytes_[static_cast<size_t>(cut)]; }
    [[nodiscard]] int height(int position) const;
    [[nodiscard]] bool joins(int position) const;
    template <class Visit> void for_inner_buffers(Range positions, Visit visit) const;

    Memory memory_;
    IdVector<BufferId, BufferChoice> whole_; ///< The choices for buffers that are not rings.
    std::vector<int64_t> live_;
    std::vector<int64_t> cut_bytes_; ///< By cut: the live bytes if nothing were spilled.
    std::vector<bool> spills_;
    std::vector<std::optional<std::vector<int>>> ends_;
    std::unordered_map<uint64_t, int64_t> peaks_;
};

} // namespace carina::cascade
