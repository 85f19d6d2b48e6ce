// What planning takes for granted of a Workload, whichever architecture made it.
#include "plan/plan.hpp"

#include <carina/byte_range.hpp>
#include <carina/error.hpp>

#include <fmt/core.h>

#include <algorithm>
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

std::string_view shape_fault(const Task& task) {
    if (task.outputs.size() != 1 || task.inputs.empty() || task.inputs.size() > 2) {
        return "must have one output, and one or two inputs";
    }
    const Kernel& k = task.kernel;
    const Shape4& out = task.output().shape;
    const Shape4& in = task.inputs[0].shape;
    if (std::min({k.height, k.width, k.stride_y, k.stride_x, k.dilation_y, k.dilation_x}) < 1 ||
        std::min(k.pad_top, k.pad_left) < 0) {
        return "has a kernel with a size below 1, or negative padding";
    }
    if (reach_y(k, in.h, {0, out.h}).input.empty() || reach_x(k, in.w, {0, out.w}).input.empty()) {
        return "reads nothing but padding";
    }
    if ((!sums_depth(task.kind) && in.c != out.c) || (in.n != out.n && in.n != 1) ||
        (is_elementwise(task.kind) && (in.h != out.h || in.w != out.w || k != Kernel{}))) {
        return "has an input whose shape does not give the output's";
    }
    if (task.inputs.size() == 2) {
        const Shape4& second = task.inputs[1].shape;
        const auto fits = [](int size, int full) { return size == 1 || size == full; };
        if (!fits(second.n, out.n) || !fits(second.h, out.h) || !fits(second.w, out.w) ||
            !fits(second.c, out.c)) {
            return "has a second input that cannot be broadcast to the output";
        }
    }
    if (task.row_granule < 0 || task.depth_granule < 0 || (out.n > 1 && task.row_granule > 0)) {
        return "has a negative granule, or both a batch and stripes";
    }
    return {};
}

std::string_view task_fault(const Workload& workload, const Task& task) {
    for (const auto* views : {&task.inputs, &task.outputs}) {
        for (const View& view : *views) {
            if (const auto fault = view_fault(workload, view, views == &task.outputs);
                !fault.empty()) {
                return fault;
            }
        }
    }
    return task.on_npu() ? shape_fault(task) : std::string_view{};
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
        const std::string_view fault =
            names.insert(task.id).second ? task_fault(workload, task) : "has the id of another";
        if (!fault.empty()) {
            throw Error(fmt::format("task {} ({}) {}", task.id, name_of(task.kind), fault));
        }
    }
}

} // namespace carina
