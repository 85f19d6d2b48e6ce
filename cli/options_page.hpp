// The declared options, as text for people.
#pragma once

#include "host/loader.hpp"

namespace carina {

/// For the terminal: each plugin with its components and their options.
std::string plugin_listing(const std::vector<const Plugin*>& plugins);
/// In Markdown: the host's keys and each component's options.
std::string options_page(const std::vector<const Plugin*>& plugins);

} // namespace carina
