// The search is never run at the budget itself, but at fixed trial sizes. Which trials yield a
// finalist depends on the model alone, so a larger budget has all the finalists of a smaller one
// and cannot end up slower. A trial yields one if it is round, or if it is the smallest in which
// the search's estimate reaches a new level. They are taken from the budget downwards, until the
// estimate says that no smaller one can come near the best.
//
// A finalist is often smaller than its trial. So the size that a search reports is only a fair
// budget if the trials above a budget are looked at too: the next few, and if the budget is nearly
// ample, those that a search without one would take. In a small model, all of them are.
#include "speed_goal.hpp"

#include "scheduler_greedy/layer_by_layer.hpp"
#include "small_finalists.hpp"
#include "trial_sizes.hpp"

#include <algorithm>
#include <cmath>

namespace carina::cascade {
namespace {

// All of these are tuned on the benchmark's models, and trade the result for compile time.
/// By how much a finalist might beat its estimate, beyond the most that any other has.
constexpr double most_gain_over_estimate = 1.04;
/// Once there is a finalist, the lower trials mostly save SRAM. That is worth this much effort (see
/// `TrialSizes::effort`), or where an arena is short of SRAM, the second figure.
constexpr int64_t most_spare_effort = 300'000, most_tight_effort = 3'000'000;
/// SRAM counts as short below so many times the size at which no layer needs stripes.
constexpr int64_t tight_factor = 2;
/// In a larger model, the latency of reading weights directly is a small part of the time.
constexpr size_t most_staged_tasks = 200;
constexpr int64_t small_constant_bytes = 128 << 10;

/// A trial this much above the budget may still yield a finalist within it.
constexpr int64_t spare_percent = 25;
/// A budget is nearly ample if half as much again is within this factor of the best estimate.
constexpr double nearly_ample = 1.1;
/// With fewer constants, a second search costs so little that any budget without stripes gets it.
constexpr int64_t cheap_constant_bytes = 512 << 10;

class Descent {
public:
    Descent(TrialSizes& sizes, int64_t budget_bytes, std::vector<Finalist>& finalists)
        : sizes_(sizes), budget_bytes_(budget_bytes), finalists_(finalists) {}

    /// From the trial `top` down. Only finalists within `aim_bytes` count as the best so far. False
    /// if the size goal's search may do better.
    bool run(int top, int64_t aim_bytes) {
        best_ = std::numeric_limits<double>::infinity();
        least_ratio_ = 1;
        const int64_t effort_before = sizes_.effort();
        const bool tight = sizes_.bytes_of(top) < sizes_.uncut_bytes() * tight_factor;
        // The trials are taken in batches, whose two ends tell whether any between them matters.
        constexpr int stride = round_trials / 2;
        for (int high = round_up(top, stride); high > 0; high -= stride) {
            const bool found = std::isfinite(best_);
            if (found &&
                sizes_.effort() - effort_before >
                    (tight && !sizes_.is_cache() ? most_tight_effort : most_spare_effort)) {
                return true;
            }
            if (std::isinf(sizes_.route(high).cycles)) {
                return found && !tight;
            }
            if (is_hopeless(high) && is_hopeless(high - stride)) {
                return std::isfinite(sizes_.route(std::max(high - 3 * stride, 0)).cycles) || !tight;
            }
            std::vector<int> trials;
            sizes_.add_level_changes(high - stride, high, top, trials);
            for (int trial = std::min(high, top); trial > high - stride; --trial) {
                if (sizes_.is_round(trial) && std::ranges::count(trials, trial) == 0) {
                    trials.insert(trials.begin(), trial);
                }
            }
            for (const int trial : trials) {
                add(trial, aim_bytes);
            }
        }
        return false;
    }

private:
    bool is_hopeless(int trial) {
        return std::isfinite(best_) && sizes_.route(trial).cycles * least_ratio_ >
                                           best_ * most_gain_over_estimate * goal_tolerance;
    }

    void add(int trial, int64_t aim_bytes) {
        if (is_hopeless(trial)) {
            return;
        }
        const auto [known, is_new] = made_.try_emplace(trial, INT64_MAX, 0);
        if (std::optional<Finalist> finalist = is_new ? sizes_.finalist(trial) : std::nullopt) {
            known->second = {finalist->sram_bytes, finalist->cycles};
            if (finalist->sram_bytes <= budget_bytes_) {
                finalists_.push_back(std::move(*finalist));
            }
        }
        if (const auto [bytes, cycles] = known->second; bytes <= aim_bytes) {
            best_ = std::min(best_, cycles);
            least_ratio_ = std::min(least_ratio_, cycles / sizes_.route(trial).cycles);
        }
    }

    TrialSizes& sizes_;
    int64_t budget_bytes_;
    std::vector<Finalist>& finalists_;
    std::map<int, std::pair<int64_t, double>> made_; ///< The size and cycles of each trial's.
    double best_ = 0;
    double least_ratio_ = 1; ///< Of a finalist's cycles to its estimate.
};

/// The search's estimate may take direct weights for as quick as staged ones, since it does not see
/// the latency of each small read. So the judge also sees all weights staged, layer by layer.
void add_all_staged(TrialSizes& sizes, int top, int64_t budget_bytes,
                    std::vector<Finalist>& finalists) {
    Route route = sizes.route(top);
    const auto is_direct = [](const GroupPlan& plan) {
        return plan.staged == 0 && plan.port_cycles > 0;
    };
    if (std::isinf(route.cycles) || !route.groupings->stages() ||
        route.plans.size() > most_staged_tasks || std::ranges::none_of(route.plans, is_direct)) {
        return;
    }
    for (GroupPlan& plan : route.plans) {
        plan.staged = ~uint64_t{0};
    }
    if (Finalist finalist = make_finalist(route, sizes.bytes_of(top));
        finalist.sram_bytes <= budget_bytes) {
        finalist.cycles = route.groupings->problem.judge(finalist.schedule);
        finalists.push_back(std::move(finalist));
    }
}

/// In a small model, the order of two jobs may matter more than anything that the search weighs.
void add_layer_by_layer(Problem& problem, const Features& features, int64_t budget_bytes,
                        std::vector<Finalist>& finalists) {
    // What it makes without a budget may fit one that it would itself be more wary of.
    for (const int64_t room :
         {problem.target().memory.sram() == Memory::Arena ? INT32_MAX : budget_bytes,
          budget_bytes}) {
        Schedule schedule = layer_by_layer(problem, std::min<int64_t>(room, INT32_MAX));
        schedule.tight_rings = features.tight_rings;
        schedule.dense_rings = features.dense_rings;
        schedule.overwrite_rows = features.overwrite_rows;
        if (const int64_t size = problem.evaluate(schedule).sram_bytes; size <= budget_bytes) {
            const double cycles = problem.judge(schedule);
            finalists.push_back({std::move(schedule), size, cycles});
            return;
        }
    }
}

} // namespace

bool add_fast_finalists(Problem& problem, const Features& features, const Order& order,
                        int64_t budget_bytes, std::vector<Finalist>& finalists) {
    TrialSizes sizes(problem, features, order);
    Descent descent(sizes, budget_bytes, finalists);
    const int ample = sizes.last_trial(INT64_MAX);
    const int top = sizes.last_trial(budget_bytes + budget_bytes / 100 * spare_percent);
    const auto may_fit_ample_finalist = [&] {
        return (budget_bytes >= sizes.uncut_bytes() &&
                sizes.constant_bytes() < cheap_constant_bytes) ||
               sizes.route(sizes.last_trial(budget_bytes * 3 / 2)).cycles <
                   sizes.route(ample).cycles * nearly_ample;
    };
    if (top < ample && may_fit_ample_finalist()) {
        descent.run(ample, INT64_MAX - 1);
        add_all_staged(sizes, ample, budget_bytes, finalists);
    }
    if (top < ample && sizes.constant_bytes() < small_constant_bytes) {
        descent.run(ample, budget_bytes);
    }
    const bool suffices = descent.run(top, budget_bytes);
    add_all_staged(sizes, top, budget_bytes, finalists);
    if (sizes.constant_bytes() < small_constant_bytes && order.tasks.size() <= most_staged_tasks) {
        add_layer_by_layer(problem, features, budget_bytes, finalists);
    }
    return suffices && !finalists.empty();
}

Schedule quickest_schedule(Problem& problem, const Features& features,
                           const std::vector<Order>& orders, int64_t budget_bytes) {
    std::vector<Finalist> finalists;
    if (!add_fast_finalists(problem, features, orders[0], budget_bytes, finalists)) {
        for (const Variant& cut : add_small_finalists(problem, features, orders, finalists)) {
            if (add_fast_finalists(*cut.problem, features, cut.order, budget_bytes, finalists)) {
                break;
            }
            add_small_finalists(*cut.problem, features, {cut.order}, finalists);
        }
    }
    return best_of(std::move(finalists), false, budget_bytes);
}

void add_finalists_between(Problem& problem, const Features& features, const Order& order,
                           ByteRange range, std::vector<Finalist>& finalists) {
    constexpr int stride = round_trials / 4;
    TrialSizes sizes(problem, features, order);
    double last = std::numeric_limits<double>::infinity();
    for (int trial = sizes.last_trial(range.begin) + 1; trial <= sizes.last_trial(range.end);
         trial += stride) {
        if (const double cycles = sizes.route(trial).cycles;
            cycles * most_gain_over_estimate < last) {
            if (std::optional<Finalist> finalist = sizes.finalist(trial)) {
                finalists.push_back(std::move(*finalist));
                last = cycles;
            }
        }
    }
}

} // namespace carina::cascade
