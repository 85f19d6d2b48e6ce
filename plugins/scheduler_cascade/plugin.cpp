// The cascade scheduler: its options, and which search answers which goal.
#include "size_goal.hpp"
#include "speed_goal.hpp"
#include "task_orders.hpp"

#include <carina/plugin.hpp>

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
        features_.max_strips = static_cast<int>(settings.options.integer("max_strips"));
    }

    [[nodiscard]] Schedule schedule(Problem& problem) const override {
        const MemorySystem& memory = problem.target().memory;
        const std::vector<Order> orders =
            task_orders(problem, features_.reorder, for_size_ || memory.sram() == Memory::Arena);
        const int64_t budget =
            problem.budget_bytes().value_or(problem.target().chip.address_space_bytes);
        return for_size_ ? smallest_schedule(problem, features_, orders, budget, most_slowdown_)
                         : quickest_schedule(problem, features_, orders, budget);
    }

    [[nodiscard]] bool minimises_memory() const override { return for_size_; }
    [[nodiscard]] double most_slowdown() const override { return for_size_ ? most_slowdown_ : 0; }

private:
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
         1e6},
        {"max_strips",
         int64_t{Features().max_strips},
         "Where rings make the peak, cut layers into at most so many strips of columns; 1 for "
         "none.",
         {},
         1,
         most_strips}};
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
