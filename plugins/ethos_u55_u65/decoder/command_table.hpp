// Each command's name and the bits that its parameter may have.
#pragma once

#include "ethos_u/instruments/command_names.hpp"
#include "ethos_u55_u65/decoder/payload.hpp"

namespace carina::ethos_u::decoded {

extern const CommandTable command_table;

} // namespace carina::ethos_u::decoded
