// The reports on a compilation.
#pragma once

#include "reporting/layers.hpp"
#include "reporting/page.hpp"

namespace carina::reporting {

inline constexpr std::string_view timing_caveat =
    "Cycles and times are modelled, not measured, and cover the NPU only: CPU operators are not "
    "timed.";

std::string json_report(const Compilation& compilation);
std::string html_report(const Compilation& compilation);

/// Addresses in the arena or the cache, against cycles.
BoxChart memory_map(const Compilation& compilation, Memory memory, int region = 0);
/// The jobs and the transfers, against cycles.
BoxChart timeline(const Compilation& compilation, const std::vector<Layer>& layers);

} // namespace carina::reporting
