// The keys of a pipeline that are the host's own, declared as a component declares its options.
// Validation, the JSON Schema and the reference page all come from these declarations.
#pragma once

#include "config/document.hpp"

#include <carina/options.hpp>
#include <carina/target.hpp>

namespace carina {

inline constexpr int64_t pipeline_version = 1;

struct Section {
    std::vector<OptionSpec> options;
    std::vector<std::string> other_keys; ///< Those that hold components or further sections.
};

/// What the key `runtime` may name. The first is the default.
const std::vector<Runtime>& known_runtimes();
std::vector<std::string> runtime_names();

const Section& root_section();
const Section& memory_section();
const Section& port_section();
const Section& bank_section();
const Section& limits_section();

std::vector<std::string> keys_of(const Section& section);
/// Checks `map` against the declarations, and gives a value for every option.
Options read_options(const Node& map, const Section& section);

} // namespace carina
