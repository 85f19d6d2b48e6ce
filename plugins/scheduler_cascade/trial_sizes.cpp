#include "trial_sizes.hpp"

#include "buffer_choices.hpp"

#include <algorithm>
#include <cmath>

namespace carina::cascade {
namespace {

// All of these are tuned on the benchmark's models; none is a fact of a chip.
/// More trials would use a budget more fully, and take longer.
constexpr int trials_per_doubling = 32;
/// Estimates within this factor are on one level, and only a new level is worth a finalist.
constexpr double level_factor = 1.007;
/// A finalist this far behind its estimate has probably filled the SRAM too well to fetch ahead.
constexpr double most_overrun = 1.045;
/// From this size on, a model gets fewer finalists, to bound its compile time.
constexpr size_t many_tasks = 200;
/// Effort is counted in stripes simulated, since a clock would make the result vary. These are what
/// a search and a finalist cost for each task, and how many bytes are packed in the time of one.
constexpr int64_t search_effort = 8, finalist_effort = 60, bytes_per_effort = 200;

/// A large model's round trial must be quicker by this factor than the one of half its size.
constexpr double least_round_gain = 1.001;
/// A trial's retries end once so many finalists have fitted, or one in a large model.
constexpr int most_fitted = 3;
/// With dedicated SRAM, whole maps may fill these percentages of the cache; the rest is for rings
/// and weights. A cut that fills most of the cache needs its tasks to overwrite their inputs, so a
/// half-full cache is tried too.
constexpr std::array<int, 2> cache_percents{85, 45};
/// So many neighbouring trials put the same maps in the cache, and so can share their `Groupings`.
constexpr int trials_per_cache_choice = 4;

/// A schedule that fills the SRAM may not fit once it is allocated, or may leave no room to fetch
/// weights ahead. The search then runs again with each of these in turn.
struct Retry {
    int trials_lower = 0;
    double fullness_penalty = 0; ///< See `SearchLimit`.
};
constexpr std::array<Retry, 5> retries{{{0, 0.3}, {1, 0.3}, {3, 0.3}, {3, 1}, {10, 1}}};

/// Even steps within each doubling, such as 64, 66, 68 ... 126 and then 128, 132, 136 KiB.
int64_t nominal_bytes(int trial) {
    return (int64_t{trials_per_doubling + trial % trials_per_doubling}
            << trial / trials_per_doubling) /
           16 * 16;
}

int first_trial_of(int64_t bytes) {
    int trial = 0;
    while (nominal_bytes(trial) < bytes) {
        ++trial;
    }
    return trial;
}

} // namespace

TrialSizes::TrialSizes(Problem& problem, const Features& features, const Order& order)
    : problem_(problem), features_(features),
      order_(order), layouts_{smallest_layouts(problem, features)} {
    if (features.choose_layouts) {
        if (Schedule fastest = fastest_layouts(problem, layouts_[0]); fastest != layouts_[0]) {
            layouts_.insert(layouts_.begin(), std::move(fastest));
        }
    }
    Groupings uncut(problem_, features_, order_, layouts_.back(), Memory::Arena);
    for (int at = 0; at < uncut.size(); ++at) {
        uncut_bytes_ = std::max(uncut_bytes_, uncut.peak_bytes({at, at + 1}, {}));
        constant_bytes_ += problem_.price(uncut.task(at), uncut.choices, false).constant_bytes;
    }
    // Room for every map in bricks and for all the constants, with some to spare. More is no use.
    ample_trial_ =
        round_up(first_trial_of(uncut_bytes_ * 3 / 2 + constant_bytes_ + (16 << 10)), round_trials);
    uncut_trial_ =
        problem.target().memory.sram() == Memory::Arena ? first_trial_of(uncut_bytes_) : -1;
}

int64_t TrialSizes::bytes_of(int trial) const {
    return trial == uncut_trial_ ? uncut_bytes_ : nominal_bytes(trial);
}

bool TrialSizes::is_round(int trial) {
    const int half = std::max(trial - trials_per_doubling, 0);
    return trial == uncut_trial_ || (trial % round_trials == 0 &&
                                     (!is_large() || bytes_of(half) < uncut_bytes_ ||
                                      route(half).cycles > route(trial).cycles * least_round_gain));
}

int64_t TrialSizes::effort() const {
    int64_t effort = effort_;
    for (const auto& groupings : groupings_) {
        effort += groupings->stripes_simulated;
    }
    return effort;
}

int TrialSizes::last_trial(int64_t budget_bytes) const {
    int trial = ample_trial_;
    while (trial > 0 && bytes_of(trial) > budget_bytes) {
        --trial;
    }
    return trial;
}

const Route& TrialSizes::route(int trial) {
    const auto [at, is_new] = routes_.try_emplace(trial);
    if (is_new) {
        at->second = search(trial, 0);
    }
    return at->second;
}

void TrialSizes::add_level_changes(int low, int high, int most, std::vector<int>& trials) {
    if (low >= most || level(low) == level(high)) {
        return;
    }
    if (high == low + 1) {
        trials.push_back(high);
        return;
    }
    add_level_changes((low + high) / 2, high, most, trials);
    add_level_changes(low, (low + high) / 2, most, trials);
}

std::optional<Finalist> TrialSizes::finalist(int trial) {
    std::optional<Finalist> best;
    int fitted = 0;
    Route tried = route(trial);
    std::vector<std::pair<Route, bool>> earlier; // With whether it fitted.
    for (size_t retry = 0; std::isfinite(tried.cycles); ++retry) {
        effort_ += std::ssize(order_.tasks) * finalist_effort + constant_bytes_ / bytes_per_effort;
        auto same = std::ranges::find_if(
            earlier, [&](const auto& each) { return each.first.decides_like(tried); });
        if (same == earlier.end()) {
            Finalist made = make_finalist(tried, bytes_of(trial));
            same = earlier.emplace(same, std::move(tried), made.sram_bytes <= bytes_of(trial));
            if (same->second) {
                made.cycles = problem_.judge(made.schedule);
                best = best && best->cycles <= made.cycles ? std::move(best) : std::move(made);
            }
        }
        fitted += same->second ? 1 : 0;
        if (retry == retries.size() || fitted == (is_large() ? 1 : most_fitted) ||
            (best && best->cycles < route(trial).cycles * most_overrun)) {
            break;
        }
        tried = search(std::max(trial - retries[retry].trials_lower, 0),
                       retries[retry].fullness_penalty);
    }
    return best;
}

bool TrialSizes::is_large() const {
    return order_.tasks.size() >= many_tasks;
}

Route TrialSizes::search(int trial, double fullness_penalty) {
    Route best;
    effort_ += std::ssize(order_.tasks) * search_effort;
    for (size_t layout = 0; layout < layouts_.size(); ++layout) {
        for (Groupings* groupings : groupings_for(
                 layout, bytes_of(trial / trials_per_cache_choice * trials_per_cache_choice))) {
            if (Route next = fastest_cuts(*groupings, {bytes_of(trial), fullness_penalty});
                next.cycles < best.cycles) {
                best = std::move(next);
            }
        }
    }
    return best;
}

double TrialSizes::level(int trial) {
    return std::floor(std::log(route(trial).cycles + 1) / std::log(level_factor));
}

std::vector<Groupings*> TrialSizes::groupings_for(size_t layout, int64_t limit_bytes) {
    const Memory sram = problem_.target().memory.sram();
    std::vector<Groupings*> found;
    for (const int percent : cache_percents) {
        Schedule choices = layouts_[layout];
        if (sram == Memory::Cache) {
            fill_cache(problem_, cache_bids(problem_, order_), limit_bytes * percent / 100,
                       choices);
        }
        auto known = std::ranges::find_if(
            groupings_, [&](const auto& g) { return g->choices.buffers == choices.buffers; });
        if (known == groupings_.end()) {
            groupings_.push_back(
                std::make_unique<Groupings>(problem_, features_, order_, std::move(choices), sram));
            known = groupings_.end() - 1;
        }
        if (std::ranges::count(found, known->get()) == 0) {
            found.push_back(known->get());
        }
    }
    return found;
}

} // namespace carina::cascade
