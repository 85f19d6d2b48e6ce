// An experiment: networks x variants x judging models, from flags or from a YAML file.
#pragma once

#include "config/overlay.hpp"

namespace carina::study {

struct Network {
    std::string name, path;
};

/// One way of getting a compiled file from a network. In a path, "{network}" is its name.
struct Variant {
    std::string name;
    std::string board, pipeline; ///< Empty: the experiment's.
    std::vector<Override> overrides;
    std::string schedule; ///< A saved schedule, which replaces the search.
    std::string compiled; ///< A file that is timed as it is.

    [[nodiscard]] bool searches() const { return schedule.empty() && compiled.empty(); }
};

struct Experiment {
    std::vector<Network> networks;
    PipelineRequest base{.board = ""}; ///< An empty board: the default, or a compiled file's own.
    std::vector<Variant> variants;     ///< Ratios are to the first.
    std::vector<std::string> guides;   ///< Each variant that searches is run once with each.
    std::vector<std::string> judges;   ///< The others are held against the first.
    std::string measured;              ///< A CSV file of cycle counts.

    [[nodiscard]] PipelineRequest request_of(const Variant& variant) const;
};

/// A model, or a folder of them.
std::vector<Network> networks_at(const std::string& path);
/// "[NAME:]PART,PART...", where a part is a pipeline, KEY=VALUE, board=B, schedule=FILE or a
/// compiled file.
Variant parse_variant(const std::string& text);
Experiment read_experiment(const std::string& path);

/// Fills in the defaults, multiplies the variants by the guides, and refuses what cannot run at
/// all.
Experiment complete(Experiment experiment);

} // namespace carina::study
