// The functions behind both chips' Decoder and Simulator.
#pragma once

#include "ethos_u/instruments/components.hpp"

namespace carina::ethos_u::decoded {

extern const Instruments instruments;

} // namespace carina::ethos_u::decoded
