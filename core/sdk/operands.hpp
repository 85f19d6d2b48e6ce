// An operator's operands, read with the checks that working out its shapes needs.
#pragma once

#include <carina/error.hpp>
#include <carina/shapes.hpp>

namespace carina {

/// A Shape before it is known to fit.
using Sizes = std::vector<int64_t>;

class Operands {
public:
    Operands(const Graph& graph, const Operator& op) : graph_(graph), op_(op) {}

    [[nodiscard]] const Operator& op() const { return op_; }
    [[nodiscard]] const Attributes& attributes() const { return op_.attributes; }
    [[nodiscard]] bool has(size_t i) const {
        return i < op_.inputs.size() && op_.inputs[i] != no_tensor;
    }
    [[nodiscard]] const Tensor& output() const { return graph_.tensors[op_.outputs[0]]; }

    /// Each of these throws `Error` if input `i` is missing, or is not as asked.
    [[nodiscard]] const Tensor& input(size_t i) const;
    [[nodiscard]] Sizes shape(size_t i) const;
    [[nodiscard]] Sizes shape(size_t i, size_t min_rank, size_t max_rank) const;
    void expect_shape(size_t i, const Sizes& expected) const;
    void expect_elements(size_t i, int64_t expected) const;
    /// The integers in it; unset if it is not a constant.
    [[nodiscard]] std::optional<Sizes> values(size_t i) const;
    [[nodiscard]] std::optional<Sizes> values(size_t i, size_t count) const;

private:
    const Graph& graph_;
    const Operator& op_;
};

/// Counts a negative axis from the end. Throws if it is out of range.
size_t checked_axis(int64_t axis, size_t rank);
/// Throws unless `value` is in [least, most].
int64_t checked(const char* what, int64_t value, int64_t least, int64_t most = INT32_MAX);
Shape narrowed(const Sizes& sizes);
/// The shape that both broadcast to.
Sizes broadcast(Sizes a, Sizes b);

/// The output of a convolution, pool, resize, matrix product or recurrent layer.
std::optional<Sizes> layer_shape(const Operands& operands);
/// The output of a kind from `IntegerConvolution` on, other than a sum.
Sizes integer_shape(const Operands& operands);

} // namespace carina
