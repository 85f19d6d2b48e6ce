#include <carina/outcome.hpp>

#include <algorithm>
#include <limits>
#include <tuple>

namespace carina {

size_t best_outcome(std::span<const Outcome> outcomes, bool for_size, int64_t budget_bytes) {
    const auto size = [](const Outcome& outcome) {
        return static_cast<double>(outcome.sram_bytes);
    };
    const auto goal = [&](const Outcome& outcome) {
        return for_size ? size(outcome) : outcome.cycles;
    };
    double least = std::numeric_limits<double>::infinity();
    for (const Outcome& outcome : outcomes) {
        least = outcome.sram_bytes <= budget_bytes ? std::min(least, goal(outcome)) : least;
    }
    const auto rank = [&](const Outcome& outcome) {
        return std::tuple(std::max(outcome.sram_bytes, budget_bytes),
                          goal(outcome) > least * goal_tolerance,
                          for_size ? outcome.cycles : size(outcome), goal(outcome));
    };
    return static_cast<size_t>(std::ranges::min_element(outcomes, {}, rank) - outcomes.begin());
}

} // namespace carina
