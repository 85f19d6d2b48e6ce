// The kernels that TFLite Micro has, and the types that each of them takes.
#pragma once

#include <carina/graph.hpp>

namespace carina::micro {

/// A set of types: one bit for each `DataType`.
using Types = uint16_t;

struct KernelEntry {
    std::string_view type;   ///< As `Operator::type`.
    std::string_view method; ///< What follows "Add" in the name of the resolver's method.
    Types types = 0;         ///< Of the input that holds the data.
    /// What it keeps for each operator whatever the tensors: its options and its own data, as
    /// measured on a 64-bit host. A 32-bit CPU needs no more.
    int data_bytes = 0;
};

/// Null if there is no kernel.
const KernelEntry* kernel_of(const Operator& op);

/// Why TFLite Micro cannot run the operator, such as "has no FLOOR_DIV kernel for int32, only for
/// float32". Empty if no reason is known; a kernel may still refuse a shape or an option.
std::string refusal(const Graph& graph, const Operator& op);

/// An operator's tensors. Only the first subgraph's operators have been checked, so one that is
/// absent reads as a scalar of no known type.
struct Operands {
    const Graph& graph;
    const Operator& op;

    [[nodiscard]] bool has_input(size_t index) const;
    [[nodiscard]] const Tensor& input(size_t index) const;
    [[nodiscard]] const Tensor& output() const;
    /// The input that holds the data, which is not the first for all operators.
    [[nodiscard]] const Tensor& data() const;
};

/// The length of an axis, counted from the end if negative; 1 if the tensor has no such axis.
int64_t length(const Tensor& tensor, int axis);

} // namespace carina::micro
