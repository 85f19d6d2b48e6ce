// One TOSA operator on its way into the Graph, where it may become several.
#pragma once

#include "tosa_generated.h"

#include <carina/shapes.hpp>

namespace carina::tosa {

using Integers = std::vector<int64_t>;

/// Whatever is missing or out of range throws `Error`. Tensors are given by value, since adding one
/// moves the others.
class Translation {
public:
    /// `source` has the name, the location and the operands as the file gives them.
    Translation(Graph& graph, const file::Operator& stored, Operator source, bool gives_boolean);

    [[nodiscard]] file::Code code() const { return stored_.code(); }
    [[nodiscard]] bool gives_boolean() const { return gives_boolean_; }
    template <class Table> [[nodiscard]] const Table& settings() const {
        return *static_cast<const Table*>(checked_settings());
    }

    [[nodiscard]] const std::vector<TensorId>& inputs() const { return source_.inputs; }
    [[nodiscard]] TensorId input(size_t index) const;
    [[nodiscard]] TensorId output() const;
    [[nodiscard]] bool is_constant(TensorId id) const { return graph_.tensors[id].constant(); }
    [[nodiscard]] DataType type(TensorId id) const { return graph_.tensors[id].type; }
    [[nodiscard]] Shape shape(TensorId id) const { return graph_.tensors[id].shape; }
    [[nodiscard]] Shape shape(TensorId id, size_t rank) const;
    /// The `count` values of a constant input, each within 32 bits. `role` is for messages.
    [[nodiscard]] Integers values(size_t index, const char* role, size_t count) const;
    /// Of a tensor of the type `of`; only 8-bit values have one other than 0.
    [[nodiscard]] int zero_point(size_t index, DataType of) const;

    TensorId temporary(DataType type, Shape shape);
    TensorId constant(DataType type, Shape shape, const Integers& values);
    TensorId list(const Integers& values);
    /// A constant stays one; otherwise an operator is added.
    TensorId reshaped(TensorId id, Shape shape);
    /// A tensor of one element, `count` times.
    TensorId repeated(TensorId id, int count);

    /// Adds an operator and checks its shapes. Gives `output`.
    TensorId add(OperatorKind kind, std::vector<TensorId> inputs, TensorId output,
                 const IntegerSettings& settings = {}, const Attributes& attributes = {});
    /// Adds the operator as one that Carina does not know, so that lowering refuses it by name.
    void add_opaque() { graph_.operators.push_back(source_); }

private:
    [[nodiscard]] const void* checked_settings() const;

    Graph& graph_;
    const file::Operator& stored_;
    Operator source_;
    bool gives_boolean_;
};

/// The `count` numbers of a list among the settings.
std::vector<int> numbers(const flatbuffers::Vector<int32_t>* list, const char* role, size_t count);
int64_t within(int64_t value, const char* role, int64_t least, int64_t most);

/// Adds what the operator becomes.
void translate_operator(Translation& t);
/// Its parts: each returns false for an operator that is not its own.
bool translate_layer(Translation& t);
bool translate_movement(Translation& t);
bool translate_pointwise(Translation& t);

} // namespace carina::tosa
