// A run's configuration is one document: the defaults, the board, the pipeline and the command
// line, each laid over those before it. Maps merge; other values replace; plugins add up.
#pragma once

#include "config/document.hpp"

namespace carina {

/// One value from the command line.
struct Override {
    std::string key;   ///< "memory.sram_budget".
    std::string value; ///< As YAML.
    std::string flag;  ///< For messages: "--sram-budget 1k". By default, as if from --set.
};

/// Splits "key=value".
Override parse_override(const std::string& assignment);

/// What the user asks for. Each of the first two is a shipped name or a file.
struct PipelineRequest {
    std::string board = CARINA_DEFAULT_BOARD;
    std::string pipeline = "speed";
    std::vector<Override> overrides;
};

/// Every component in the result is a map with its name under "use".
Node overlay(const PipelineRequest& request);

/// `kind` is "board" or "pipeline". The names are sorted.
std::vector<std::string> shipped_names(const std::string& kind);
/// Whether every value in `node` comes from a shipped file.
bool is_shipped(const Node& node);
std::string description_of(const std::string& kind, const std::string& name);

} // namespace carina
