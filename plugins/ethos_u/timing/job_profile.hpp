// One job as the timeline sees it: every block priced exactly, with the ports to itself.
#pragma once

#include "ethos_u/timing/platform.hpp"

namespace carina::ethos_u::timing {

/// The work of one half of the pipeline on one block.
struct Half {
    double cycles = 0;
    PortLoads load;
    Cause cause = Cause::Mac;
};

/// A job fills its first input buffer, takes a step for each block, and drains its last block.
struct JobProfile {
    static constexpr int most_overlap_blocks = 7;

    double fill = 0, weight_wait = 0;
    double head_start = 0; ///< The most that the first step gains from an idle front's fill.
    /// All the steps. In the first the back is idle; in the others it has the block before.
    double body = 0;
    std::array<double, cause_count> body_by_cause{};
    PortLoads load;                   ///< Of the body.
    std::array<Cause, 2> port_user{}; ///< What suffers if another unit takes that port.
    Half first_front, last_back;      ///< What can run beside the jobs before and after.
    double drain = 0;
    /// How long before the job's end all but its last k blocks are written.
    std::array<double, most_overlap_blocks + 1> lead{};
    Traffic traffic;
};

/// The cycles of one step of the pipeline.
inline double step_cycles(const Platform& machine, double front, double back,
                          const PortLoads& load) {
    return std::max({front, back, load[0].cycles(), load[1].cycles()}) +
           machine.stage_conflict * std::min(front, back);
}

} // namespace carina::ethos_u::timing
