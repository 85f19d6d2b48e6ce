// The raw form of a model, for runtimes without TFLite Micro: the driver's payload, the constants,
// and where in which region everything else lies. The keys are those of Vela's raw output.
#pragma once

#include "archive.hpp"

#include <carina/exporter.hpp>

namespace carina::npz {

/// Throws `Error` unless the model is one call of the NPU.
std::vector<Array> raw_arrays(const Compilation& compilation);
/// The compiled model that such arrays describe: one NPU operator, as a .tflite would hold it.
Graph raw_model(const std::vector<Array>& arrays);

} // namespace carina::npz
