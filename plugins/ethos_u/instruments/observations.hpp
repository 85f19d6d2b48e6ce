// What a simulation notes for `verify`, beside running.
#pragma once

#include "ethos_u/instruments/filter.hpp"

#include <carina/binary.hpp>

namespace carina::ethos_u::decoded {

struct Observations {
    /// For each job and transfer, the values that it stored in its OFM.
    std::vector<std::vector<int32_t>> stored;
    /// Filled only if it is set beforehand.
    std::optional<std::vector<ChannelConstants>> constants;

    /// Notes the constants of a job, which has that place in `stored`.
    void add_constants(size_t job, const Filter& filter, std::span<const ChannelRecord> channels);
};

} // namespace carina::ethos_u::decoded
