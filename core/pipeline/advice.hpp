// What a user could do to make a compiled model quicker or smaller.
#pragma once

#include "pipeline/pipeline.hpp"

namespace carina {

/// Each is a sentence with the flag to use. It times the commands again, and compiles nothing.
std::vector<std::string> advice_for(const Compilation& compiled, const Pipeline& pipeline);

} // namespace carina
