// Fixed-point arithmetic on 32-bit words. Each operation is one task and gives a new temporary.
#pragma once

#include "ethos_u/lowering/building/tasks.hpp"

namespace carina::ethos_u {

/// Operands broadcast against each other. Shifts round halves upwards. No result may
/// overflow, since only some chips saturate it.
class Words {
public:
    explicit Words(Builder& builder) : builder_(builder) {}

    View constant(int64_t value);
    View clamp(const View& a, int64_t least, int64_t most);
    View binary(TaskKind kind, const View& a, const View& b, int shift = 0);
    View add(const View& a, const View& b, int shift = 0);
    View subtract(const View& a, const View& b);
    View multiply(const View& a, const View& b, int shift = 0);
    /// The low 32 bits of the product.
    View wrapping_multiply(const View& a, const View& b);
    /// The product of two fractions of 2^31.
    View times(const View& a, const View& b) { return multiply(a, b, 31); }
    /// Twice a value that is not negative, or the largest word if that is less.
    View doubled(const View& a);
    View leading_zeros(const View& a);
    View power_of_two(const View& exponent);
    /// 2^60 / d for d in [2^30, 2^31), with the very errors of gemmlowp's Newton iteration.
    View reciprocal(const View& d);

    /// Writes `a` times `scale` as the reference kernels round it, with the output zero point and
    /// the clamp of `arithmetic`.
    void rescale(const View& a, Scale scale, const View& output, Arithmetic arithmetic);

private:
    Builder& builder_;
};

/// An output stage that only shifts, rounding halves upwards.
Arithmetic shifting_by(int shift);

} // namespace carina::ethos_u
