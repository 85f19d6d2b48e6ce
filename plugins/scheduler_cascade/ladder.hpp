// A fixed ladder of SRAM sizes, with the best route and a finalist for any rung that is asked for.
#pragma once

#include "finalist.hpp"

#include <map>

namespace carina::cascade {

/// Every such rung is round: the powers of two, and half as much again.
inline constexpr int round_rungs = 16;

class Ladder {
public:
    Ladder(Problem& problem, const Features& features, const Order& order);

    /// One rung is moved down to `uncut_bytes`.
    [[nodiscard]] int64_t bytes_of(int rung) const;
    /// The size at which no layer needs stripes.
    [[nodiscard]] int64_t uncut_bytes() const { return uncut_bytes_; }
    /// The highest rung within the budget, up to one on which everything fits at once.
    [[nodiscard]] int top_rung(int64_t budget_bytes) const;
    /// In a large model, round rungs are passed over where half the SRAM does as well.
    bool is_round(int rung);
    /// The work done so far, in stripes simulated.
    [[nodiscard]] int64_t effort() const;

    const Route& route(int rung);
    /// Appends the rungs of (low, high] at which the level of the route's cycles changes, falling,
    /// up to `most`. If the ends are on one level, so is all between them.
    void add_level_changes(int low, int high, int most, std::vector<int>& rungs);
    /// The rung's route, and retreats from it until one is about as quick as its estimate.
    std::optional<Finalist> finalist(int rung);

private:
    [[nodiscard]] bool is_large() const;
    Route search(int rung, double thrift);
    double level(int rung);
    std::vector<Groupings*> groupings_for(size_t layout, int64_t limit_bytes);

    Problem& problem_;
    const Features& features_;
    const Order& order_;
    std::vector<Schedule> layouts_;
    std::vector<std::unique_ptr<Groupings>> groupings_;
    std::map<int, Route> routes_;
    int64_t uncut_bytes_ = 0, constant_bytes_ = 0, effort_ = 0;
    int uncut_rung_ = 0, ample_rung_ = 0;
};

} // namespace carina::cascade
