#include "scheduler_greedy/layer_by_layer.hpp"

#include <carina/plugin.hpp>

namespace carina {
namespace {

class GreedyScheduler final : public Scheduler {
public:
    [[nodiscard]] Schedule schedule(Problem& problem) const override {
        return layer_by_layer(problem, problem.budget_bytes().value_or(INT32_MAX));
    }
};

} // namespace
} // namespace carina

CARINA_PLUGIN("scheduler_greedy", CARINA_VERSION, registry) {
    registry.add<carina::Scheduler, carina::GreedyScheduler>(
        "greedy",
        "Runs layer by layer, with weights double-buffered through SRAM where that pays.");
}
