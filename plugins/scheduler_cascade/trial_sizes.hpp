// The fixed sizes of SRAM at which the search runs, 2 to 3% apart and numbered from the smallest.
// A trial is one of them, with the best route in that size and the finalist made from it.
#pragma once

#include "finalist.hpp"

#include <map>

namespace carina::cascade {

/// One trial in so many is round: 64, 96, 128, 192 KiB and so on. Users tend to give such budgets,
/// so a round trial always yields a finalist.
inline constexpr int round_trials = 16;

class TrialSizes {
public:
    TrialSizes(Problem& problem, const Features& features, const Order& order);

    /// The trial just above `uncut_bytes` is moved down to it, so that this size is always tried.
    [[nodiscard]] int64_t bytes_of(int trial) const;
    /// The size at which no layer needs stripes.
    [[nodiscard]] int64_t uncut_bytes() const { return uncut_bytes_; }
    [[nodiscard]] int64_t constant_bytes() const { return constant_bytes_; }
    [[nodiscard]] bool is_cache() const { return problem_.target().memory.sram() == Memory::Cache; }
    /// The highest trial within the budget, up to one on which everything fits at once.
    [[nodiscard]] int last_trial(int64_t budget_bytes) const;
    /// In a large model, round trials are passed over where half the SRAM does as well.
    bool is_round(int trial);
    /// The work done so far, in stripes simulated.
    [[nodiscard]] int64_t effort() const;

    const Route& route(int trial);
    /// Estimates that differ by under 0.7% are on one level. This appends, from the top down, the
    /// trials of (low, high] that reach a new level, but for those above `most`. It bisects: if the
    /// two ends are on one level, so is all between them.
    void add_level_changes(int low, int high, int most, std::vector<int>& trials);
    /// The trial's route, and retries in less room until one is about as quick as its estimate.
    std::optional<Finalist> finalist(int trial);

private:
    [[nodiscard]] bool is_large() const;
    Route search(int trial, double fullness_penalty);
    double level(int trial);
    std::vector<Groupings*> groupings_for(size_t layout, int64_t limit_bytes);

    Problem& problem_;
    const Features& features_;
    const Order& order_;
    std::vector<Schedule> layouts_;
    std::vector<std::unique_ptr<Groupings>> groupings_;
    std::map<int, Route> routes_;
    int64_t uncut_bytes_ = 0, constant_bytes_ = 0, effort_ = 0;
    int uncut_trial_ = 0, ample_trial_ = 0;
};

} // namespace carina::cascade
