// Looking things up in a Graph and changing it. Adding a tensor invalidates references to others.
#pragma once

#include <carina/shapes.hpp>

namespace carina::passes {

using Integers = std::vector<int64_t>;

/// Who writes and who reads each tensor, at the time of construction.
struct Uses {
    explicit Uses(const Graph& graph);

    IdVector<TensorId, std::optional<OperatorId>> writer;
    IdVector<TensorId, std::vector<OperatorId>> readers;
    IdVector<TensorId, uint8_t> at_edge; ///< It is an input or an output of the model.

    /// The one operator that needs the tensor, if nothing else does.
    [[nodiscard]] std::optional<OperatorId> only_reader(TensorId id) const;
};

/// A tensor of a fixed shape, a known type and at most one scale, whose value does not change.
bool is_plain(const Tensor& tensor);
/// An operator of a known kind, whose operands all have fixed shapes and are dense and stateless.
bool is_plain(const Graph& graph, const Operator& op);
bool is_reshape(const Operator& op);
/// The position of the input that carries the elements; only SPLIT has its axis first.
size_t data_input(const Operator& op);
/// The values of input `index`, if it is a constant.
std::optional<Integers> constant_input(const Graph& graph, const Operator& op, size_t index);
/// Counts a negative axis from the end.
size_t axis_of(int64_t axis, size_t rank);

/// A new tensor with another's type, scale and name.
TensorId add_like(Graph& graph, TensorId model, Shape shape);
TensorId add_integers(Graph& graph, const Integers& values, Shape shape);
TensorId add_integers(Graph& graph, const Integers& values);
Bytes pack(DataType type, const Integers& values);

Operator make_reshape(Graph& graph, TensorId input, TensorId output);

/// Takes out operators whose output always equals their first input. One that joins two edges of
/// the model becomes a RESHAPE.
void bypass(Graph& graph, const std::vector<OperatorId>& ids);
/// Drops operators whose results nothing needs. Those that may have side effects stay.
void remove_dead_operators(Graph& graph);

} // namespace carina::passes
