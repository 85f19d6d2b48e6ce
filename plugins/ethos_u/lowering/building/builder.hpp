// What a lowering writes its tasks with.
//
// A lowering may be plain: write each result to a buffer of its own, and copy freely. Afterwards
// dead tasks are dropped, copies are removed by pointing their neighbours at the right place,
// 8-bit functions are fused into their producers, pointwise tasks are reshaped to fill the lanes,
// oversized tasks are cut, and each buffer gets the shape that its views agree on.
#pragma once

#include "ethos_u/lowering/rules/rule.hpp"
#include "ethos_u/lowering/sketch/dialect.hpp"
#include "ethos_u/lowering/sketch/strided.hpp"

namespace carina::ethos_u {

class Builder {
public:
    Builder(const Graph& graph, const Dialect& dialect, const LoweringOptions& options);

    [[nodiscard]] const Graph& graph() const { return graph_; }
    [[nodiscard]] const Dialect& dialect() const { return *sketch_.dialect; }
    [[nodiscard]] const LoweringOptions& options() const { return sketch_.options; }

    /// Whether a 16-bit map may have a zero point.
    [[nodiscard]] bool has_wide_zero_points() const {
        return dialect().has_wide_zero_points && !options().proven_only;
    }

    /// A tensor (a constant too) as an input of any shape with as many elements. The view need
    /// not be dense, and a copy is made only if no view will do.
    View read(TensorId tensor, Shape4 shape);
    View read(TensorId tensor);
    /// The dense place of an output, every byte of which the lowering must write once. For a
    /// variable it is the state itself, as `read` gives it, and may be rewritten.
    View write(TensorId tensor, Shape4 shape);
    View write(TensorId tensor);

    /// Where a tensor's elements lie now.
    Strided value(TensorId tensor);
    /// The same with exactly the axes of `shape`, copied if it must be.
    Strided value(TensorId tensor, const std::vector<int>& shape);
    /// Like `write`, with the axes of `shape`.
    Strided write_value(TensorId tensor, const std::vector<int>& shape);
    /// Makes an output of elements that exist already, instead of `write`.
    void define(TensorId tensor, Strided value);
    /// The operator that made `tensor`, if that runs on the NPU. A lowering may read that
    /// operator's inputs instead; its tasks go if nothing else needs them.
    [[nodiscard]] std::optional<Node> producer(TensorId tensor) const;

    /// A dense buffer in which no byte may be written twice.
    View temporary(DataType type, Shape4 shape);
    Strided temporary_value(DataType type, const std::vector<int>& shape);
    View constant(DataType type, Shape4 shape, Bytes data);
    View constant(DataType type, Shape4 shape, const std::vector<int64_t>& values);
    /// The bytes of a constant buffer; empty for any other.
    [[nodiscard]] const Bytes& data_of(BufferId buffer) const;
    /// A place to keep what has been made of a matrix of weights, for the next layer that uses it.
    std::shared_ptr<const Weights>& kept_weights(TensorId tensor) { return weights_[tensor]; }

    /// Adds a task as it is. But for the size of its views, it must be within the hardware's
    /// limits; the functions of tasks.hpp see to that.
    SketchTask& emit(TaskKind kind, const Kernel& kernel, std::vector<View> inputs,
                     const View& output, Arithmetic arithmetic);
    /// Declares that the operator may be off by `bound` steps. Throws `Unmet` under `exact`.
    void approximate(int bound, std::string reason);

    /// Declares that a fix has changed the operator's tasks in released editions too.
    void note_correction(std::string what) { sketch_.corrections.push_back(std::move(what)); }

    /// See `Sketch::lean`.
    bool lean() { return sketch_.lean(); }

    // For the driver.

    /// Runs `lower` for an operator. If that throws `Unmet`, nothing of it remains.
    void lower_on_npu(OperatorId id, const std::function<void()>& lower);
    /// The tasks of the operator that is being lowered.
    std::span<SketchTask> emitted() { return std::span(sketch_.tasks).subspan(first_task_); }
    void leave_on_cpu(Fallback fallback);
    Sketch finish() &&;

private:
    BufferId add_buffer(std::string name, DataType type, Shape4 shape);
    BufferId add_tensor_buffer(TensorId tensor);
    Strided densify(TensorId tensor);
    void expose(TensorId tensor);
    void set_value(TensorId tensor, Strided value);
    void attach_states(SketchTask& task) const;

    const Graph& graph_;
    Sketch sketch_;
    OperatorId current_{};
    size_t first_task_ = 0;
    int64_t jobs_ = 0; ///< Of the current operator.
    std::vector<bool> is_output_;
    IdVector<TensorId, std::optional<Strided>> values_;
    IdVector<TensorId, std::optional<OperatorId>> npu_producers_;
    IdVector<TensorId, std::shared_ptr<const Weights>> weights_;
    /// The values that the current operator has replaced, to undo it.
    std::vector<std::pair<TensorId, std::optional<Strided>>> replaced_;
};

} // namespace carina::ethos_u
