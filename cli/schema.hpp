// The declared options, as a JSON Schema for editors.
#pragma once

#include "host/loader.hpp"

namespace carina {

std::string json_schema(const std::vector<const Plugin*>& plugins);

} // namespace carina
