// Functions of a 16-bit value, as the reference kernels tabulate them and the hardware
// interpolates.
#pragma once

#include <carina/values.hpp>

#include <functional>

namespace carina::ethos_u {

/// The 2 KiB table that interpolates between 513 int16 samples. Calls `refuse_scale` if two
/// neighbours differ by more than an int16 holds.
Bytes interpolating_table(std::span<const int64_t> samples);

/// The 513 samples that TFLite Micro's kernels take of `function`, in single precision, for these
/// int16 scales and zero points.
std::vector<int64_t> reference_samples(float input_scale, int input_zero_point, float output_scale,
                                       int output_zero_point,
                                       const std::function<float(float)>& function);

} // namespace carina::ethos_u
