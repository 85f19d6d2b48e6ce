// The search is never run at the budget itself, but on a fixed ladder of sizes. Which rungs yield a
// finalist depends on the model alone, so a larger budget has all the finalists of a smaller one
// and cannot end up slower. A rung yields one if it is round, or if it is the lowest on which the
// search's estimate reaches a new level. They are tried from the budget downwards, until the
// estimate says that no lower rung can come near the best.
#include "speed_goal.hpp"

#include "ladder.hpp"

#include <algorithm>
#include <cmath>

namespace carina::cascade {
namespace {

/// By how much a finalist might beat its estimate, beyond the most that any other has.
constexpr double luck = 1.04;
/// Once there is a finalist, the lower rungs mostly save SRAM. That is worth this much effort, or
/// where SRAM is short, the second figure.
constexpr int64_t most_spare_effort = 300'000, most_tight_effort = 3'000'000;

} // namespace

bool add_quick_finalists(Problem& problem, const Features& features, const Order& order,
                         int64_t budget_bytes, std::vector<Finalist>& finalists) {
    Ladder ladder(problem, features, order);
    const int top = ladder.top_rung(budget_bytes);
    double best = std::numeric_limits<double>::infinity();
    const bool tight = ladder.bytes_of(top) < ladder.uncut_bytes() * 2;
    double least_ratio = 1; // Of a finalist's cycles to its estimate.
    const auto is_hopeless = [&](int rung) {
        return std::isfinite(best) &&
               ladder.route(rung).cycles * least_ratio > best * luck * goal_tolerance;
    };
    constexpr int stride = round_rungs / 2;
    for (int high = round_up(top, stride); high > 0; high -= stride) {
        const bool found = std::isfinite(best);
        if (found && ladder.effort() > (tight ? most_tight_effort : most_spare_effort)) {
            return true;
        }
        if (std::isinf(ladder.route(high).cycles)) {
            return found && !tight;
        }
        if (is_hopeless(high) && is_hopeless(high - stride)) {
            return std::isfinite(ladder.route(std::max(high - 3 * stride, 0)).cycles) || !tight;
        }
        std::vector<int> rungs;
        ladder.add_level_changes(high - stride, high, top, rungs);
        for (int rung = std::min(high, top); rung > high - stride; --rung) {
            if (ladder.is_round(rung) && std::ranges::count(rungs, rung) == 0) {
                rungs.insert(rungs.begin(), rung);
            }
        }
        for (const int rung : rungs) {
            if (std::optional<Finalist> finalist =
                    is_hopeless(rung) ? std::nullopt : ladder.finalist(rung)) {
                best = std::min(best, finalist->cycles);
                least_ratio = std::min(least_ratio, finalist->cycles / ladder.route(rung).cycles);
                finalists.push_back(std::move(*finalist));
            }
        }
    }
    return false;
}

} // namespace carina::cascade
