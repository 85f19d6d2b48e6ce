// The rules on where an operation may read and write that hold on every chip. `what` names the
// operand for a message.
#pragma once

#include "ethos_u/instruments/findings.hpp"
#include "ethos_u/instruments/footprint.hpp"

#include <functional>

namespace carina::ethos_u::decoded {

/// The bytes of each region that a call may touch.
struct RegionSizes : std::array<int64_t, region::count> {
    unsigned read_only = 1U << region::constants; ///< A bit for each region.
};
/// A bare payload may use any address.
RegionSizes region_sizes(int address_bits, const Call& call);

void check_bounds(const RegionSizes& sizes, std::string_view what, int region, int64_t begin,
                  int64_t end, Findings& findings);
void check_bounds(const RegionSizes& sizes, std::string_view what, const Extent& extent,
                  Findings& findings);
void check_aligned(std::string_view what, std::string_view part, int64_t value, int multiple,
                   Findings& findings);
void check_writable(const RegionSizes& sizes, std::string_view what, int region,
                    Findings& findings);

/// Its alignment, strides and bounds. Bricks never run backwards.
void check_map(const RegionSizes& sizes, std::string_view what, const FeatureMap& map,
               const Footprint& bytes, bool may_run_backwards, Findings& findings);
/// A weight or scale stream of the kernel that writes `output`.
void check_stream(const RegionSizes& sizes, std::string_view what, const Extent& stream,
                  const Footprint& output, Findings& findings);

/// The bytes of an operand that belong to a part of a kernel's result.
using BytesOfPart = std::function<Footprint(const Box&)>;

/// For an OFM that shares bytes with an input without lying exactly on it.
void report_overlap(std::string_view what, const BlockWalk& blocks, const BytesOfPart& written,
                    const BytesOfPart& read, Findings& findings);

} // namespace carina::ethos_u::decoded
