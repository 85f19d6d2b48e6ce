// The timeline model, which replays a whole call.
#pragma once

#include "ethos_u/timing/job_profile.hpp"

#include <functional>

namespace carina::ethos_u::timing {

/// What the replay needs to know of a chip's jobs.
struct JobPricing {
    std::function<JobProfile(const Job&)> profile;
    bool (*drains_between)(const Job&, const Job&) = nullptr;
};

Timing replay(const Platform& machine, const JobPricing& pricing, const Trace& trace);

} // namespace carina::ethos_u::timing
