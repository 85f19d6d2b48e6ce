// The cascade scheduler: its options, and which search answers which goal.
#include "size_goal.hpp"
#include "speed_goal.hpp"
#include "task_orders.hpp"

#include <carina/plugin.hpp>

#include <algorithm>

namespace carina::cascade {
namespace {

struct Switch {
    const char* name;
    bool Features::*field;
    const char* help;
};

const std::array switches{
    Switch{"tight_rings", &Features::tight_rings,
           "Give a ring only the rows that are in use at once."},
    Switch{"dense_rings", &Features::dense_rings,
           "Allow rings in NHWC, without padding to 16 channels."},
    Switch{
        "choose_layouts", &Features::choose_layouts,
        "Choose each buffer's layout by its size and cycles; else bricks wherever they are legal."},
    Switch{"search_stripes", &Features::search_stripes,
           "Choose stripe heights by their cycles; else the lowest."},
    Switch{"resident_weights", &Features::resident_weights,
           "Hold weights in SRAM over a group's stripes, and over tasks that share them."},
    Switch{"prefetch_far", &Features::prefetch_far,
           "Start transfers as early as free SRAM allows; else one group ahead."},
    Switch{"overwrite_rows", &Features::overwrite_rows,
           "Let stripes overwrite input rows that earlier operations have finished with."},
    Switch{"stream_forks", &Features::stream_forks,
           "Let a group hold residual branches and concatenations; else only chains."},
    Switch{"reorder", &Features::reorder, "Try other orders of the operators for a lower peak."},
};

class CascadeScheduler final : public Scheduler {
public:
    explicit CascadeScheduler(const Settings& settings)
        : for_size_(settings.options.text("goal") == "size") {
        for (const Switch& option : switches) {
            features_.*option.field = settings.options.flag(option.name);
        }
    }

    [[nodiscard]] Schedule schedule(Problem& problem) const override {
        const std::vector<Order> orders = task_orders(problem, features_.reorder);
        const int64_t budget =
            problem.budget_bytes().value_or(problem.target().chip.address_space_bytes);
        std::vector<Finalist> finalists;
        if (for_size_ || !add_fast_finalists(problem, features_, orders[0], budget, finalists)) {
            add_small_finalists(problem, features_, orders, finalists);
        }
        if (for_size_ && problem.target().memory.sram() == Memory::Cache) {
            return with_cache(problem, orders[0], budget, std::move(finalists));
        }
        return best_of(std::move(finalists), for_size_, budget);
    }

    [[nodiscard]] bool minimises_memory() const override { return for_size_; }

private:
    /// The runtime reserves room for the cache in the arena too, so the size is the larger of them.
    Schedule with_cache(Problem& problem, const Order& order, int64_t budget_bytes,
                        std::vector<Finalist> finalists) const {
        const int64_t uncached = problem.evaluate(finalists[0].schedule).arena_bytes;
        add_fast_finalists(problem, features_, order, std::min(budget_bytes, uncached), finalists);
        for (Finalist& finalist : finalists) {
            finalist.sram_bytes =
                std::max(finalist.sram_bytes, problem.evaluate(finalist.schedule).arena_bytes);
        }
        return best_of(std::move(finalists), true, INT64_MAX);
    }

    bool for_size_;
    Features features_;
};

std::vector<OptionSpec> options() {
    std::vector<OptionSpec> specs{
        {"goal",
         std::string("speed"),
         "speed: the fewest cycles within the budget, and the smallest within 1% of that. "
         "size: the smallest arena, and the quickest within 1% of that.",
         {"speed", "size"}}};
    for (const Switch& option : switches) {
        specs.push_back({option.name, true, option.help});
    }
    return specs;
}

} // namespace
} // namespace carina::cascade

CARINA_PLUGIN("scheduler_cascade", CARINA_VERSION, registry) {
    registry.add<carina::Scheduler, carina::cascade::CascadeScheduler>(
        "cascade",
        "Streams layers through rings, and searches cuts, stripes and transfers together.",
        carina::cascade::options());
}
