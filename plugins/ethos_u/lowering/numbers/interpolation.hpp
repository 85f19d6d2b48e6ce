// Functions of a 16-bit value, as the reference kernels tabulate them and the hardware
// interpolates.
#pragma once

#include <carina/values.hpp>

#include <functional>

namespace carina::ethos_u {

/// The 2 KiB table that interpolates between 513 int16 samples. Calls `refuse_scale` if two
/// neighbours differ by more than an int16 holds.
Bytes interpolating_table(std::span<const int64_t> samples);

template <class Real> using RealFunction = std::type_identity_t<std::function<Real(Real)>>;
/// The 513 samples that the reference kernels take of `function`, for these int16 scales and
/// zero points. SOFTMAX works in double precision, the others in single.
template <class Real>
std::vector<int64_t> reference_samples(Real input_scale, int input_zero_point, Real output_scale,
                                       int output_zero_point, const RealFunction<Real>& function);

} // namespace carina::ethos_u
