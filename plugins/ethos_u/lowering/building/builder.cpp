#include "ethos_u/lowering/building/builder.hpp"

#include "ethos_u/lowering/building/tasks.hpp"
#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"
#include "ethos_u/lowering/sketch/proven.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace carina::ethos_u {
namespace {

/// Whether the tensor has a place in the arena when the CPU or the application sees it.
bool is_planned(const Tensor& tensor) {
    return !tensor.constant() && !tensor.variable && !tensor.dynamic && tensor.size_bytes() > 0;
}

View whole_view(const Sketch& sketch, BufferId id) {
    return dense_view(id, sketch.buffers[id].type, sketch.buffers[id].shape);
}

void expect_elements(const Tensor& tensor, int64_t count) {
    if (tensor.elements() != count || count == 0) {
        refuse_malformed(fmt::format("'{}' is {}, where {} elements are expected", tensor.name,
                                     shape_text(tensor.shape), count));
    }
}

/// A job takes the two longest axes as rows and columns, and the last if its elements are adjacent.
int64_t jobs_to_copy(const Strided& value) {
    Strided loops = merged(value);
    if (!loops.axes.empty() && loops.axes.back().stride == size_of(value.type)) {
        loops.axes.pop_back();
    }
    std::vector<int> sizes = loops.shape();
    std::ranges::sort(sizes, std::greater{});
    return product(sizes, 2, sizes.size());
}

} // namespace

Builder::Builder(const Graph& graph, const Dialect& dialect, const LoweringOptions& options)
    : graph_(graph), is_output_(graph.tensors.size()), values_(graph.tensors.size()),
      npu_producers_(graph.tensors.size()), weights_(graph.tensors.size()) {
    sketch_.dialect = &dialect;
    sketch_.options = options;
    for (const TensorId id : graph.outputs) {
        is_output_[index_of(id)] = true;
    }
    for (const TensorId id : graph.inputs) {
        if (is_planned(graph.tensors[id]) && !values_[id]) {
            Buffer& buffer = sketch_.buffers[add_tensor_buffer(id)];
            buffer.tensor = id;
            buffer.role = is_output_[index_of(id)] ? BufferRole::State : BufferRole::Input;
        }
    }
}

BufferId Builder::add_buffer(std::string name, DataType type, Shape4 shape) {
    return sketch_.buffers.add({.name = std::move(name), .type = type, .shape = shape});
}

BufferId Builder::add_tensor_buffer(TensorId tensor) {
    const Tensor& source = graph_.tensors[tensor];
    const BufferId buffer = add_buffer(source.name, source.type, shape4_of(source.shape));
    set_value(tensor, dense_strided(buffer, source.type, source.shape));
    return buffer;
}

void Builder::set_value(TensorId tensor, Strided value) {
    replaced_.emplace_back(tensor, std::exchange(values_[tensor], std::move(value)));
}

Strided Builder::value(TensorId tensor) {
    const Tensor& source = graph_.tensors[tensor];
    if (!values_[tensor]) {
        if (!source.constant() && !source.variable) {
            refuse_malformed(fmt::format("nothing makes '{}'", source.name));
        }
        Buffer& buffer = sketch_.buffers[add_tensor_buffer(tensor)];
        if (source.variable) {
            buffer.role = BufferRole::State;
            buffer.tensor = tensor;
        } else {
            buffer.role = BufferRole::Constant;
            buffer.data = source.data;
        }
    }
    return *values_[tensor];
}

Strided Builder::densify(TensorId tensor) {
    const Strided from = value(tensor);
    add_tensor_buffer(tensor);
    const size_t first = sketch_.tasks.size();
    // The copy counts for the operator that scattered the elements; `define` has bounded its jobs.
    const int64_t jobs = std::exchange(jobs_, INT64_MIN);
    emit_move(*this, from, *values_[tensor]);
    jobs_ = jobs;
    for (SketchTask& task : std::span(sketch_.tasks).subspan(first)) {
        task.source = npu_producers_[tensor].value_or(current_);
    }
    return *values_[tensor];
}

Strided Builder::value(TensorId tensor, const std::vector<int>& shape) {
    expect_elements(graph_.tensors[tensor], product(shape, 0, shape.size()));
    const std::optional<Strided> exact = reshaped(value(tensor), shape);
    return exact ? *exact : reshaped(densify(tensor), shape).value();
}

View Builder::read(TensorId tensor, Shape4 shape) {
    expect_elements(graph_.tensors[tensor], shape.elements());
    const std::optional<View> view = readable_view(value(tensor), shape);
    return view ? *view : readable_view(densify(tensor), shape).value();
}

View Builder::read(TensorId tensor) {
    return read(tensor, shape4_of(graph_.tensors[tensor].shape));
}

View Builder::write(TensorId tensor, Shape4 shape) {
    const Tensor& source = graph_.tensors[tensor];
    expect_elements(source, shape.elements());
    if (source.variable) {
        return read(tensor, shape);
    }
    const BufferId buffer = add_tensor_buffer(tensor);
    sketch_.buffers[buffer].shape = shape;
    return whole_view(sketch_, buffer);
}

View Builder::write(TensorId tensor) {
    return write(tensor, shape4_of(graph_.tensors[tensor].shape));
}

Strided Builder::write_value(TensorId tensor, const std::vector<int>& shape) {
    const View whole = write(tensor);
    return dense_strided(whole.buffer, whole.type, shape);
}

void Builder::define(TensorId tensor, Strided value) {
    const Tensor& source = graph_.tensors[tensor];
    expect_elements(source, value.elements());
    value.type = source.type;
    if (jobs_to_copy(value) > max_jobs_per_operator) {
        refuse_size("gathering its result needs more");
    }
    set_value(tensor, std::move(value));
}

std::optional<Node> Builder::producer(TensorId tensor) const {
    if (!npu_producers_[tensor]) {
        return std::nullopt;
    }
    return Node{graph_, graph_.operators[*npu_producers_[tensor]]};
}

View Builder::temporary(DataType type, Shape4 shape) {
    if (static_cast<double>(shape.n) * shape.h * shape.w * shape.c * size_of(type) > INT32_MAX) {
        refuse_size("an intermediate result takes 2 GiB or more");
    }
    return whole_view(sketch_, add_buffer(name_of(graph_, current_), type, shape));
}

Strided Builder::temporary_value(DataType type, const std::vector<int>& shape) {
    return dense_strided(temporary(type, shape4_of(shape)).buffer, type, shape);
}

View Builder::constant(DataType type, Shape4 shape, Bytes data) {
    const View view = temporary(type, shape);
    sketch_.buffers[view.buffer].role = BufferRole::Constant;
    sketch_.buffers[view.buffer].data = std::move(data);
    return view;
}

View Builder::constant(DataType type, Shape4 shape, const std::vector<int64_t>& values) {
    return constant(type, shape, pack_integers(type, values));
}

const Bytes& Builder::data_of(BufferId buffer) const {
    return sketch_.buffers[buffer].data;
}

SketchTask& Builder::emit(TaskKind kind, const Kernel& kernel, std::vector<View> inputs,
                          const View& output, Arithmetic arithmetic) {
    if ((jobs_ += output.shape.n) > max_jobs_per_operator) {
        refuse_size("it needs more");
    }
    // Later cuts divide the output, which leaves the depth of a sum as it is.
    if (const int depth = inputs.front().shape.c; sums_depth(kind) && depth > max_extent) {
        refuse_size("it sums over " + std::to_string(depth) + " channels, and a job over at most " +
                    std::to_string(max_extent));
    }
    for (View& input : inputs) {
        input = may_read(sketch_, input) ? input : copy_in_order(*this, input);
    }
    SketchTask task{kind, current_, kernel, std::move(inputs), {output}, std::move(arithmetic)};
    if (dialect().admit != nullptr) {
        dialect().admit(task);
    }
    if (options().proven_only && has_16_bit_zero_point(task)) {
        refuse_unproven("it needs a zero point on 16-bit values");
    }
    return sketch_.tasks.emplace_back(std::move(task));
}

void Builder::approximate(int bound, std::string reason) {
    if (options().exact) {
        refuse_inexact(fmt::format("it may differ by {}: {}", bound, reason));
    }
    sketch_.approximations.push_back({current_, bound, std::move(reason)});
}

void Builder::lower_on_npu(OperatorId id, const std::function<void()>& lower) {
    current_ = id;
    first_task_ = sketch_.tasks.size();
    jobs_ = 0;
    replaced_.clear();
    const size_t approximations = sketch_.approximations.size();
    try {
        lower();
    } catch (const Unmet&) {
        sketch_.tasks.resize(first_task_);
        sketch_.approximations.resize(approximations);
        for (; !replaced_.empty(); replaced_.pop_back()) {
            values_[replaced_.back().first] = replaced_.back().second;
        }
        throw;
    }
    for (const TensorId output : graph_.operators[id].outputs) {
        if (output != no_tensor) {
            npu_producers_[output] = id;
            if (is_output_[index_of(output)] && values_[output]) {
                expose(output);
            }
        }
    }
}

/// Gives a tensor a buffer that holds it alone, whole and dense.
void Builder::expose(TensorId tensor) {
    const Tensor& source = graph_.tensors[tensor];
    const Strided now = merged(*values_[tensor]);
    const Buffer& home = sketch_.buffers[now.buffer];
    if (home.tensor == tensor) {
        return;
    }
    const bool is_free = home.role == BufferRole::Temporary && !home.tensor;
    if (!is_free || home.type != source.type || home.size_bytes() != source.size_bytes() ||
        now != merged(dense_strided(now.buffer, source.type, source.shape))) {
        densify(tensor);
    }
    Buffer& buffer = sketch_.buffers[values_[tensor]->buffer];
    buffer.name = source.name;
    buffer.tensor = tensor;
    buffer.role = is_output_[index_of(tensor)] ? BufferRole::Output : BufferRole::Temporary;
}

void Builder::leave_on_cpu(Fallback fallback) {
    current_ = fallback.source;
    const Operator& op = graph_.operators[current_];
    SketchTask task{.source = current_};
    for (const TensorId id : op.inputs) {
        if (id != no_tensor && is_planned(graph_.tensors[id]) && values_[id]) {
            expose(id);
            task.inputs.push_back(whole_view(sketch_, values_[id]->buffer));
        }
    }
    for (const TensorId id : op.outputs) {
        if (id != no_tensor && is_planned(graph_.tensors[id])) {
            task.outputs.push_back(whole_view(sketch_, add_tensor_buffer(id)));
            expose(id);
        }
    }
    sketch_.tasks.push_back(std::move(task));
    sketch_.fallbacks.push_back(std::move(fallback));
}

/// A CPU operator may read and write each of its variables that the NPU uses too.
void Builder::attach_states(SketchTask& task) const {
    const Operator& op = graph_.operators[task.source];
    for (const auto* operands : {&op.inputs, &op.outputs}) {
        for (const TensorId id : *operands) {
            if (id != no_tensor && graph_.tensors[id].variable && values_[id]) {
                task.inputs.push_back(whole_view(sketch_, values_[id]->buffer));
                task.outputs.push_back(task.inputs.back());
            }
        }
    }
}

Sketch Builder::finish() && {
    for (SketchTask& task : sketch_.tasks) {
        if (!task.on_npu()) {
            attach_states(task);
        }
    }
    return std::move(sketch_);
}

} // namespace carina::ethos_u
