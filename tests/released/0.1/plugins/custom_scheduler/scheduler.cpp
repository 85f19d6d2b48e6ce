// Cuts the network into the groups that are fastest within the budget: a shortest path over the
// places between tasks. A group of several tasks runs in stripes, so its inner maps become rings.
#include <carina/plugin.hpp>
#include <carina/scheduler.hpp>

#include <algorithm>
#include <utility>

using namespace carina;

class Cuts : public Scheduler {
public:
    explicit Cuts(const Settings& settings)
        : rows_(static_cast<int>(settings.options.integer("stripe_rows"))) {}

    Schedule schedule(Problem& problem) const override {
        const int64_t budget = problem.budget_bytes().value_or(INT64_MAX);
        // Allocation leaves gaps that the sums in `cut` do not see, so aim lower until it fits.
        for (int64_t aim = budget;; aim = aim * 7 / 8) {
            Schedule result = cut(problem, aim);
            if (aim == 0 || problem.evaluate(result).sram_bytes <= budget) {
                return result;
            }
        }
    }

private:
    /// A way to run a group.
    struct Style {
        int stripe_rows = 0;
        bool staged = false;
    };
    /// The best way to a place: the least excess over the aim, then the fewest cycles.
    struct Path {
        std::pair<int64_t, double> cost{INT64_MAX, 0};
        int last_begin = 0;
        Style last_style;
    };

    static void choose(const Problem& problem, const Order& order, Range group, Style style,
                       Schedule& choices) {
        for (int at = group.begin; at < group.end; ++at) {
            const Task& task = problem.workload().tasks[order.tasks[at]];
            const bool striped = group.size() > 1 && task.row_granule > 0;
            TaskChoice& choice = choices.tasks[order.tasks[at]];
            choice.stripe_rows = striped ? round_up(style.stripe_rows, task.row_granule) : 0;
            choice.staged = style.staged && task.on_npu();
        }
    }

    Schedule cut(Problem& problem, int64_t aim) const {
        Schedule choices = problem.baseline();
        std::vector<TaskId> tasks;
        for (const Group& group : std::exchange(choices.groups, {})) {
            tasks.push_back(group.tasks.front());
        }
        const Order order = problem.order(tasks);
        const std::vector<int64_t> live = problem.live_bytes(order, choices);
        const auto alone = [&](int at) { return !problem.refuse_grouping(tasks[at]).empty(); };

        std::vector<Path> best(tasks.size() + 1);
        best[0].cost = {0, 0};
        for (int end = 1; end <= std::ssize(tasks); ++end) {
            for (int begin = end - 1; begin >= std::max(0, end - 12); --begin) {
                if (begin < end - 1 && (alone(begin) || alone(end - 1))) {
                    break;
                }
                for (const Style style :
                     {Style{rows_, true}, {rows_, false}, {1, true}, {1, false}}) {
                    choose(problem, order, {begin, end}, style, choices);
                    int64_t bytes = live[begin] + problem.group_bytes(order, {begin, end}, choices);
                    auto [excess, cycles] = best[begin].cost;
                    for (int at = begin; at < end; ++at) {
                        const TaskCost cost = problem.price(tasks[at], choices, end - begin > 1);
                        bytes += cost.staged_bytes;
                        cycles += cost.cycles + cost.transfer_cycles;
                    }
                    const Path path{{std::max(excess, bytes - aim), cycles}, begin, style};
                    best[end] = path.cost < best[end].cost ? path : best[end];
                }
            }
        }
        for (int end = static_cast<int>(tasks.size()); end > 0; end = best[end].last_begin) {
            const int begin = best[end].last_begin;
            choose(problem, order, {begin, end}, best[end].last_style, choices);
            choices.groups.push_back({{tasks.begin() + begin, tasks.begin() + end}});
        }
        std::ranges::reverse(choices.groups);
        return choices;
    }

    int rows_;
};

CARINA_PLUGIN("custom_scheduler", "1.0", registry) {
    registry.add<Scheduler, Cuts>(
        "cuts", "Cuts the network into the fastest groups that fit the budget.",
        {{"stripe_rows", int64_t{2}, "The height of stripes, where more than 1 fits.", {}, 1, 64}});
}
