// The search is never run at the budget itself, but at fixed trial sizes. Which trials yield a
// finalist depends on the model alone, so a larger budget has all the finalists of a smaller one
// and cannot end up slower. A trial yields one if it is round, or if it is the smallest in which
// the search's estimate reaches a new level. They are taken from the budget downwards, until the
// estimate says that no smaller one can come near the best.
#include "speed_goal.hpp"

#include "trial_sizes.hpp"

#include <algorithm>
#include <cmath>

namespace carina::cascade {
namespace {

// All of these are tuned on the benchmark's models, and trade the result for compile time.
/// By how much a finalist might beat its estimate, beyond the most that any other has.
constexpr double most_gain_over_estimate = 1.04;
/// Once there is a finalist, the lower trials mostly save SRAM. That is worth this much effort (see
/// `TrialSizes::effort`), or where SRAM is short, the second figure.
constexpr int64_t most_spare_effort = 300'000, most_tight_effort = 3'000'000;
/// SRAM counts as short below so many times the size at which no layer needs stripes.
constexpr int64_t tight_factor = 2;

} // namespace

bool add_fast_finalists(Problem& problem, const Features& features, const Order& order,
                        int64_t budget_bytes, std::vector<Finalist>& finalists) {
    TrialSizes sizes(problem, features, order);
    const int top = sizes.last_trial(budget_bytes);
    double best = std::numeric_limits<double>::infinity();
    const bool tight = sizes.bytes_of(top) < sizes.uncut_bytes() * tight_factor;
    double least_ratio = 1; // Of a finalist's cycles to its estimate.
    const auto is_hopeless = [&](int trial) {
        return std::isfinite(best) && sizes.route(trial).cycles * least_ratio >
                                          best * most_gain_over_estimate * goal_tolerance;
    };
    // The trials are taken in batches, whose two ends tell whether any between them matters.
    constexpr int stride = round_trials / 2;
    for (int high = round_up(top, stride); high > 0; high -= stride) {
        const bool found = std::isfinite(best);
        if (found && sizes.effort() > (tight ? most_tight_effort : most_spare_effort)) {
            return true;
        }
        if (std::isinf(sizes.route(high).cycles)) {
            return found && !tight;
        }
        if (is_hopeless(high) && is_hopeless(high - stride)) {
            return std::isfinite(sizes.route(std::max(high - 3 * stride, 0)).cycles) || !tight;
        }
        std::vector<int> trials;
        sizes.add_level_changes(high - stride, high, top, trials);
        for (int trial = std::min(high, top); trial > high - stride; --trial) {
            if (sizes.is_round(trial) && std::ranges::count(trials, trial) == 0) {
                trials.insert(trials.begin(), trial);
            }
        }
        for (const int trial : trials) {
            if (std::optional<Finalist> finalist =
                    is_hopeless(trial) ? std::nullopt : sizes.finalist(trial)) {
                best = std::min(best, finalist->cycles);
                least_ratio = std::min(least_ratio, finalist->cycles / sizes.route(trial).cycles);
                finalists.push_back(std::move(*finalist));
            }
        }
    }
    return false;
}

} // namespace carina::cascade
