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
        : for_size_(settings.options.text("goal") == "size"),
          most_slowdown_(settings.options.number("max_slowdown")) {
        for (const Switch& option : switches) {
            features_.*option.field = settings.options.flag(option.name);
        }
    }

    [[nodiscard]] Schedule schedule(Problem& problem) const override {
        const MemorySystem& memory = problem.target().memory;
        const std::vector<Order> orders =
            task_orders(problem, features_.reorder, for_size_ || memory.sram() == Memory::Arena);
        const int64_t budget =
            problem.budget_bytes().value_or(problem.target().chip.address_space_bytes);
        std::vector<Finalist> finalists;
        if (for_size_ || !add_fast_finalists(problem, features_, orders[0], budget, finalists)) {
            add_small_finalists(problem, features_, orders, finalists);
        }
        // The finalists' sizes may come to count more than the budget bounds.
        int64_t most_bytes = budget;
        if (for_size_ && memory.sram() == Memory::Cache) {
            most_bytes = INT64_MAX;
            finalists = with_cache(problem, orders[0], budget, std::move(finalists));
        } else if (for_size_ && memory.port_index(memory.command_memory()) == 0) {
            most_bytes = INT64_MAX;
            count_commands(problem, orders[0], budget, finalists);
        }
        if (for_size_ && most_slowdown_ > 0) {
            bound_slowdown(problem, orders[0], budget, finalists);
        }
        return best_of(std::move(finalists), for_size_, most_bytes);
    }

    [[nodiscard]] bool minimises_memory() const override {
        return for_size_ && most_slowdown_ == 0;
    }

private:
    /// The runtime reserves room for the cache in the arena too, so the size is the larger of them.
    std::vector<Finalist> with_cache(Problem& problem, const Order& order, int64_t budget_bytes,
                                     std::vector<Finalist> finalists) const {
        const int64_t uncached = problem.evaluate(finalists[0].schedule).arena_bytes;
        add_fast_finalists(problem, features_, order, std::min(budget_bytes, uncached), finalists);
        for (Finalist& finalist : finalists) {
            finalist.sram_bytes =
                std::max(finalist.sram_bytes, problem.evaluate(finalist.schedule).arena_bytes);
        }
        return finalists;
    }

    /// The commands lie in SRAM too, and each stripe has its own. So a larger arena may need less.
    static int64_t command_bytes(Problem& problem, const Schedule& schedule) {
        const Chip& chip = problem.target().chip;
        const int64_t tasks = std::ssize(schedule.tasks),
                      jobs = std::ssize(problem.evaluate(schedule).step_tasks);
        return tasks * chip.job_command_bytes +
               (jobs - tasks) * (chip.job_command_bytes + chip.repeat_command_bytes) / 2;
    }
    void count_commands(Problem& problem, const Order& order, int64_t budget_bytes,
                        std::vector<Finalist>& finalists) const {
        const int64_t least = finalists[0].sram_bytes;
        if (least > budget_bytes) {
            return;
        }
        const int64_t most = least + command_bytes(problem, finalists[0].schedule) -
                             command_bytes(problem, problem.baseline());
        add_finalists_between(problem, features_, order, {least, std::min(most, budget_bytes)},
                              finalists);
        std::erase_if(finalists,
                      [&](const Finalist& each) { return each.sram_bytes > budget_bytes; });
        for (Finalist& finalist : finalists) {
            finalist.sram_bytes += command_bytes(problem, finalist.schedule);
        }
    }

    /// Leaves only the finalists that are within `max_slowdown` of the quickest.
    void bound_slowdown(Problem& problem, const Order& order, int64_t budget_bytes,
                        std::vector<Finalist>& finalists) const {
        std::vector<Finalist> more;
        add_fast_finalists(problem, features_, order, budget_bytes, more);
        if (more.empty()) {
            return;
        }
        const Finalist& quickest = *std::ranges::min_element(more, {}, &Finalist::cycles);
        const double most_cycles = quickest.cycles * std::max(most_slowdown_, 1.0);
        add_finalists_between(problem, features_, order,
                              {std::ranges::min(finalists, {}, &Finalist::sram_bytes).sram_bytes,
                               quickest.sram_bytes},
                              more);
        std::ranges::move(more, std::back_inserter(finalists));
        std::erase_if(finalists, [&](const Finalist& each) { return each.cycles > most_cycles; });
    }

    bool for_size_;
    double most_slowdown_;
    Features features_;
};

std::vector<OptionSpec> options() {
    std::vector<OptionSpec> specs{
        {"goal",
         std::string("speed"),
         "speed: the fewest cycles within the budget, and the smallest within 1% of that. "
         "size: the smallest arena, and the quickest within 1% of that.",
         {"speed", "size"}},
        {"max_slowdown",
         0.0,
         "With the size goal, take only a schedule that needs at most so many times the cycles of "
         "the quickest; 0 for no bound.",
         {},
         0,
         1e6}};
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
