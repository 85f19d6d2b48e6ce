// The frontier of SRAM against time: the compilations of a model that no other beats in both.
#pragma once

#include "config/overlay.hpp"
#include "study/table.hpp"

#include <optional>

namespace carina::study {

struct Point {
    std::vector<Override> overrides; ///< What compiles it, after the request's own.
    int64_t sram_bytes = 0, file_bytes = 0;
    double cycles = 0;
    int64_t resident_bytes = 0; ///< A part of `sram_bytes`.
};

struct Frontier {
    std::string path, network, chip, judge;
    PipelineRequest request;
    std::string board;
    double clock_hz = 1;
    bool dedicated_sram = false;
    std::optional<int64_t> board_sram_bytes;
    int64_t cpu_operators = 0;
    std::vector<Point> points; ///< Each needs more SRAM and fewer cycles than the one before.
    /// The same, with resident constants. Each is also quicker than all of `points` that are no
    /// larger.
    std::vector<Point> resident_points;
    std::vector<std::string> failures;
};

/// Compiles for the least SRAM, for the least time, and for `budgets` budgets in between. A budget
/// in the request caps them all.
Frontier explore(const std::string& path, const PipelineRequest& request, int budgets);

/// Each row has the command that compiles it.
Report report_of(const Frontier& frontier);

} // namespace carina::study
