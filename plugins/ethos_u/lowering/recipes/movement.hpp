// What the operators that only move elements share.
#pragma once

#include "ethos_u/lowering/building/tasks.hpp"

#include <carina/shapes.hpp>

namespace carina::ethos_u {

/// A lowering that moves the elements of input `data`, with the constraint on their type first.
Rule movement(std::string operators, std::vector<OperatorKind> kinds, std::string method,
              std::vector<Constraint> constraints, void (*lower)(Builder&, const Node&),
              size_t data = 0);

/// A value whose axes are sorted by the axis of some shape to which each belongs.
struct Unfolded {
    Strided base; ///< Its own axes mean nothing.
    Factors factors;

    [[nodiscard]] Strided folded() const;
};
Unfolded unfolded(Builder& builder, TensorId tensor, const std::vector<int>& shape);

/// What `cuts`, one for each axis of `shape`, take from a tensor that is seen as that shape.
Strided cut_out(Builder& builder, TensorId tensor, const std::vector<int>& shape,
                const std::vector<Cut>& cuts);

} // namespace carina::ethos_u
