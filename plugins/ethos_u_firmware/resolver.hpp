// The kernels that TFLite Micro's MicroMutableOpResolver can add.
#pragma once

#include "model_outline.hpp"

namespace carina::firmware {

/// What follows "Add" in the name of its method; empty if TFLite Micro has no kernel.
std::string_view resolver_method(const OperatorCode& code);

} // namespace carina::firmware
