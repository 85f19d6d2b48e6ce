// A lowering as data: the operators it takes, its constraints, and the function that emits tasks.
// The manual and every Fallback's reason come from the same constraints.
#pragma once

#include <carina/graph.hpp>

#include <functional>

namespace carina::ethos_u {

class Builder;

/// An operator with its tensors. Asking for an operand that it lacks throws `Unmet`.
struct Node {
    const Graph& graph;
    const Operator& op;

    [[nodiscard]] bool has_input(size_t index) const;
    [[nodiscard]] TensorId input_id(size_t index = 0) const;
    [[nodiscard]] TensorId output_id(size_t index = 0) const;
    [[nodiscard]] const Tensor& input(size_t index = 0) const;
    [[nodiscard]] const Tensor& output(size_t index = 0) const;
    [[nodiscard]] const Attributes& attributes() const { return op.attributes; }
    /// Whether it is of the kinds whose tensors are bare integers, and that have `op.integer`.
    [[nodiscard]] bool on_bare_integers() const {
        return op.kind >= OperatorKind::IntegerConvolution;
    }
};

/// What breaks a constraint, such as "input 0 is float32". Empty if nothing does.
using Breach = std::string;

struct Constraint {
    std::string rule;   ///< A sentence without its full stop: "The weights are constant".
    std::string remedy; ///< Likewise: "Quantise the model with constant weights".
    std::function<Breach(const Node&)> check; ///< Empty if it only shows while lowering.
    /// A remedy that suits this very operator; empty if `remedy` does.
    std::function<std::string(const Node&)> advice;
    /// The edition that lifted it, if one has. It then serves only to replay older schedules.
    std::optional<int> lifted_in;
};

/// Thrown while lowering: the operator's tasks are dropped, and it stays on the CPU.
struct Unmet {
    Constraint constraint;
    Breach found;
};

/// One stored result of a pointwise operator, from its one or two stored operands.
using Evaluator = std::function<double(double, double)>;

struct Rule {
    std::string operators; ///< The manual's heading: "ADD, SUB".
    std::vector<OperatorKind> kinds;
    std::string method;    ///< For the manual: what it becomes, in a sentence or two.
    std::string deviation; ///< For the manual: when and how far it parts from the reference.
    /// Chooses between lowerings of one kind; the first that applies is taken. Null: always.
    bool (*applies)(const Node&) = nullptr;
    bool takes_variables = false; ///< Its operands may be variable tensors.
    /// Checked in order, after the general ones, so each may rely on those before it.
    std::vector<Constraint> constraints;
    void (*lower)(Builder&, const Node&) = nullptr; ///< Null if it can only be part of a table.
    /// The reference kernel's arithmetic, if the operator can be part of a table.
    Evaluator (*evaluator)(const Node&) = nullptr;
    /// On one 8-bit tensor and a scalar, `lower` emits one task, which may beat a table.
    bool has_one_task = false;
    /// It computes nothing, or so little that it is only worth a call of the NPU beside others.
    bool only_moves = false;
    /// Why some input gives the reference kernel an undefined result, such as an overflow. The NPU
    /// then gives the true or the saturated one, and with `exact` the operator stays on the CPU.
    std::function<Breach(const Node&)> undefined;
    int since = 1; ///< The edition that brought it.
};

} // namespace carina::ethos_u
