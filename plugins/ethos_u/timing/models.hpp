// The two performance models, for a chip's `Machine` and `BlockPricer`.
#pragma once

#include "ethos_u/timing/analytic.hpp"
#include "ethos_u/timing/block_walker.hpp"
#include "ethos_u/timing/timeline.hpp"

namespace carina::ethos_u::timing {

template <class Machine, class BlockPricer> class Timeline : public PerformanceModel {
public:
    explicit Timeline(const Settings& settings) : machine_(settings) {}

    [[nodiscard]] Timing time(const Trace& trace) const override {
        const auto profile = [this](const Job& job) {
            return profile_of<BlockPricer>(machine_, job);
        };
        return replay(machine_, {profile, BlockPricer::drains_between}, trace);
    }
    [[nodiscard]] bool can_guide() const override { return false; }

    [[nodiscard]] Cost cost(const Job& job) const override {
        const JobProfile profile = profile_of<BlockPricer>(machine_, job);
        const auto largest = std::ranges::max_element(profile.body_by_cause);
        return {.cycles = profile.fill + profile.body + profile.drain,
                .cause = static_cast<Cause>(largest - profile.body_by_cause.begin()),
                .port_cycles = {profile.load[0].cycles(), profile.load[1].cycles()}};
    }
    [[nodiscard]] Cost cost(const Transfer& transfer) const override {
        return machine_.cost(transfer);
    }
    [[nodiscard]] Traffic traffic(const Job& job) const override {
        return profile_of<BlockPricer>(machine_, job).traffic;
    }

private:
    Machine machine_;
};

template <class Machine, class BlockPricer>
void add_models(Registry& registry, const std::vector<OptionSpec>& options) {
    registry.add<PerformanceModel, Analytic<Machine, BlockPricer>>(
        "analytic",
        "Prices each operation block by block, in closed form. Quick enough to search by.",
        options);
    registry.add<PerformanceModel, Timeline<Machine, BlockPricer>>(
        "timeline",
        "Replays a command stream: kernels, DMA and command fetch side by side on shared ports.",
        options);
}

} // namespace carina::ethos_u::timing
