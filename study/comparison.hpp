// Runs an experiment, and draws its conclusions.
#pragma once

#include "pipeline/pipeline.hpp"
#include "study/experiment.hpp"
#include "study/table.hpp"

#include <carina/exporter.hpp>

namespace carina::study {

/// One variant of one network.
struct Case {
    std::string network, variant;
    std::string error;                     ///< Empty if it ran.
    std::optional<Pipeline> searched_with; ///< Unset if no search made the file.
    std::string board, chip;
    double clock_hz = 1;
    bool names_layers = false; ///< As the source does.
    std::optional<int64_t> sram_bytes, cpu_operators;
    std::vector<Estimate> estimates; ///< One for each judge; none if it failed.
    std::optional<double> measured_cycles;
    std::vector<std::string> warnings;

    [[nodiscard]] bool ran() const { return !estimates.empty(); }
    [[nodiscard]] double cycles(size_t judge) const { return estimates[judge].cycles; }
};

struct Comparison {
    std::vector<std::string> judges;
    std::vector<std::vector<Case>> networks; ///< Each with its variants, in order.
    std::vector<std::string> warnings;

    [[nodiscard]] bool all_ran() const;
};

/// Takes a completed experiment. A case that fails keeps its message, and the others go on.
Comparison compare(const Experiment& experiment);

/// `layers` is how many of each judge's disagreements with the first are listed.
Report report_of(const Comparison& comparison, size_t layers);

} // namespace carina::study
