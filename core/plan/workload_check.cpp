// What planning takes for granted of a Workload, whichever architecture made it.
#include "plan/plan.hpp"

#include <carina/byte_range.hpp>
#include <carina/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <unordered_set>

namespace carina {
namespace {

bool is_positive(const Shape4& shape) {
    return std::min({shape.n, shape.h, shape.w, shape.c}) > 0;
}

std::string_view view_fault(const Workload& workload, const View& view, bool written) {
    if (!workload.buffers.contains(view.buffer)) {
        return "has a view of a buffer that does not exist";
    }
    const Buffer& buffer = workload.buffers[view.buffer];
    if (!is_positive(view.shape) || size_of(view.type) == 0) {
        return "has an empty view";
    }
    if (hull(view).begin < 0 || hull(view).end > buffer.size_bytes()) {
        return "has a view that reaches outside its buffer";
    }
    if (written && (buffer.role == BufferRole::Constant || buffer.role == BufferRole::Input)) {
        return "writes a constant or an input";
    }
    return {};
}

/// Of a task that leaves its reads to its kind and its kernel.
std::string implied_reads_fault(const Task& task) {
    const Kernel& k = task.kernel;
    const Shape4& out = task.output().shape;
    const Shape4& in = task.inputs[0].shape;
    if (task.kind == TaskKind::Other || task.inputs.size() > 2) {
        return "must have a rule in `reads` for each input";
    }
    if (std::min({k.height, k.width, k.stride_y, k.stride_x, k.dilation_y, k.dilation_x}) < 1) {
        return "has a kernel with a size, a stride or a dilation below 1";
    }
    if (std::min(k.pad_top, k.pad_left) < 0) {
        return "has negative padding";
    }
    if (!sums_depth(task.kind) && in.c != out.c) {
        return fmt::format("reads {} channels and writes {}; they must be equal", in.c, out.c);
    }
    if (is_elementwise(task.kind) && (in.h != out.h || in.w != out.w || k != Kernel{})) {
        return fmt::format("is elementwise, but has a kernel or makes {}x{} pixels of {}x{}", out.h,
                           out.w, in.h, in.w);
    }
    const Shape4& last = task.inputs.back().shape;
    const auto fits = [](int size, int full) { return size == 1 || size == full; };
    if (task.inputs.size() == 2 &&
        !(fits(last.h, out.h) && fits(last.w, out.w) && fits(last.c, out.c))) {
        return "has a second input that cannot be broadcast to the output";
    }
    return {};
}

std::string input_fault(const Task& task, size_t index) {
    const Shape4& out = task.output().shape;
    const Shape4& in = task.inputs[index].shape;
    if (in.n != out.n && in.n != 1) {
        return fmt::format("reads {} batches and writes {}", in.n, out.n);
    }
    const InputRule rule = rule_of(task, index);
    const std::array outputs{out.h, out.w, out.c};
    for (const auto& [axis, size] :
         {std::pair(rule.rows, in.h), {rule.columns, in.w}, {rule.channels, in.c}}) {
        if (axis.along > ViewAxis::Channels || axis.times < 0 || axis.per < 1 || axis.span < 0) {
            return fmt::format("has a rule for input {} that goes backwards", index);
        }
        if (axis.inputs_for({0, outputs[index_of(axis.along)]}, size).empty()) {
            return "reads nothing but padding";
        }
    }
    return {};
}

std::string shape_fault(const Task& task) {
    if (task.outputs.size() != 1 || task.inputs.empty()) {
        return "must have one output, and at least one input";
    }
    if (task.row_granule < 0 || task.depth_granule < 0) {
        return "has a negative granule";
    }
    if (task.output().shape.n > 1 && task.row_granule > 0) {
        return "has both a batch and stripes";
    }
    if (!task.reads.empty() && task.reads.size() != task.inputs.size()) {
        return fmt::format("has {} inputs, and rules for {}", task.inputs.size(),
                           task.reads.size());
    }
    std::string fault = task.reads.empty() ? implied_reads_fault(task) : "";
    for (size_t i = 0; i < task.inputs.size() && fault.empty(); ++i) {
        fault = input_fault(task, i);
    }
    return fault;
}

std::string task_fault(const Workload& workload, const Task& task) {
    for (const auto* views : {&task.inputs, &task.outputs}) {
        for (const View& view : *views) {
            if (const auto fault = view_fault(workload, view, views == &task.outputs);
                !fault.empty()) {
                return std::string(fault);
            }
        }
    }
    return task.on_npu() ? shape_fault(task) : "";
}

} // namespace

void verify_workload(const Workload& workload) {
    std::unordered_set<std::string_view> names;
    for (const Buffer& buffer : workload.buffers) {
        const bool constant = buffer.role == BufferRole::Constant;
        if (!is_positive(buffer.shape) || size_of(buffer.type) == 0 ||
            (constant && static_cast<int64_t>(buffer.data.size()) != buffer.size_bytes())) {
            throw Error(
                fmt::format("buffer '{}' is empty, or not as large as its data", buffer.name));
        }
        if (!names.insert(buffer.name).second) {
            throw Error(fmt::format("two buffers are named '{}'", buffer.name));
        }
    }
    names.clear();
    for (const Task& task : workload.tasks) {
        const std::string fault =
            names.insert(task.id).second ? task_fault(workload, task) : "has the id of another";
        if (!fault.empty()) {
            throw Error(fmt::format("task {} ({}) {}", task.id, operation_of(task), fault));
        }
    }
}

} // namespace carina
