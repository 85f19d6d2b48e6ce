// How the units that run at once share the two ports.
#pragma once

#include "ethos_u/timing/platform.hpp"

namespace carina::ethos_u::timing {

/// A unit's claim on the ports, and what it is granted.
struct Claim {
    PortLoads load;   ///< For each cycle of its work at full speed.
    double speed = 1; ///< The share of its full speed that the ports allow.
    size_t limiting_port = 0;
};

/// The claim of work that takes `cycles` alone.
Claim claim_of(const PortLoads& load, double cycles);

/// Arbitration is fair: where a port is asked for more than it has, a unit that wants less than an
/// equal share gets it all, and the others split the rest. The units are the compute pipeline, the
/// DMA and the command fetch.
void share_ports(std::array<Claim, 3>& claims);

} // namespace carina::ethos_u::timing
