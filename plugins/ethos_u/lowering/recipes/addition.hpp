// The sum or difference of two 8 or 16-bit tensors with different scales, in one job.
#pragma once

#include <carina/ethos_u/bounds.hpp>

#include "ethos_u/lowering/sketch/dialect.hpp"
#include <array>

namespace carina::ethos_u {

/// Each operand, less its zero point, is shifted left and scaled, the coarser one by exactly 1/2.
struct Addition {
    DataType type = DataType::Int8; ///< Of both operands.
    bool subtracts = false;
    std::array<Scale, 2> operands;
    size_t finer = 0; ///< The operand whose scale is not 1/2, if there is one.
    Arithmetic
        stage; ///< The zero points, both roundings, the output's scale, and a clamp in range.

    [[nodiscard]] int left_shift() const { return size_of(type) == 1 ? 20 : 15; }
    /// What an operand adds to the sum.
    [[nodiscard]] int64_t term(size_t index, int stored) const;
};

/// The quickest job that gives the same result for that many elements.
Arithmetic arithmetic_of(const Dialect& dialect, const Addition& addition, int64_t elements);

} // namespace carina::ethos_u
