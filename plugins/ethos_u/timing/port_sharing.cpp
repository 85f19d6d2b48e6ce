#include "ethos_u/timing/port_sharing.hpp"

namespace carina::ethos_u::timing {
namespace {

void share(std::array<Claim, 3>& claims, size_t port, double PortLoad::*resource) {
    const auto wanted = [&](const Claim& claim) {
        return claim.load[port].*resource * claim.speed;
    };
    std::array wants{wanted(claims[0]), wanted(claims[1]), wanted(claims[2])};
    if (wants[0] + wants[1] + wants[2] <= 1 + 1e-9) {
        return;
    }
    std::ranges::sort(wants);
    const double most = std::max({1.0 / 3, (1 - wants[0]) / 2, 1 - wants[0] - wants[1]});
    for (Claim& claim : claims) {
        if (wanted(claim) > most) {
            claim.speed *= most / wanted(claim);
            claim.limiting_port = port;
        }
    }
}

} // namespace

Claim claim_of(const PortLoads& load, double cycles) {
    Claim claim;
    for (size_t port = 0; port < load.size() && cycles > 0; ++port) {
        claim.load[port].add(load[port], 1 / cycles);
    }
    return claim;
}

void share_ports(std::array<Claim, 3>& claims) {
    // Port 1 is the slow one, and what it holds back asks less of port 0.
    for (const size_t port : {1, 0}) {
        for (const auto resource : {&PortLoad::bus, &PortLoad::read, &PortLoad::write}) {
            share(claims, port, resource);
        }
    }
}

} // namespace carina::ethos_u::timing
