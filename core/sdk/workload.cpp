#include <carina/workload.hpp>

#include <array>

namespace carina {
namespace {

AxisRule window_rule(ViewAxis along, int stride, int pad, int span, Upscale upscale) {
    // Of the upscaled rows under a window, a first one that is all zeros needs no input.
    const int skip = upscale == Upscale::Zeros ? 1 : 0;
    return {along, stride, upscale == Upscale::None ? 1 : 2, skip - pad, span - skip};
}

} // namespace

std::string_view operation_of(const Task& task) {
    return task.operation.empty() ? name_of(task.kind) : task.operation;
}

InputRule rule_of(const Task& task, size_t input) {
    if (!task.reads.empty()) {
        return task.reads[input];
    }
    const Shape4& shape = task.inputs[input].shape;
    const Kernel& k = task.kernel;
    InputRule rule;
    if (input == 0) {
        rule.rows = window_rule(ViewAxis::Rows, k.stride_y, k.pad_top, k.span_y(), k.upscale);
        rule.columns =
            window_rule(ViewAxis::Columns, k.stride_x, k.pad_left, k.span_x(), k.upscale);
    } else {
        rule.rows = shape.h == 1 ? whole_axis(1) : rule.rows;
        rule.columns = whole_axis(shape.w);
    }
    rule.channels = sums_depth(task.kind) || shape.c == 1 ? whole_axis(shape.c) : rule.channels;
    return rule;
}

bool allows_in_place(const Task& task) {
    const bool pools = task.kind == TaskKind::MaxPool || task.kind == TaskKind::AveragePool;
    return task.allows_in_place.value_or(is_elementwise(task.kind) ||
                                         (pools && task.kernel == Kernel{}));
}

std::string_view name_of(TaskKind kind) {
    static constexpr std::array<std::string_view, 17> names{
        "convolution", "depthwise",  "max-pool",   "average-pool", "reduce-sum",
        "multiply",    "add",        "subtract",   "minimum",      "maximum",
        "shift-right", "shift-left", "leaky-relu", "abs",          "count-leading-zeros",
        "cpu",         "other"};
    return names[index_of(kind)];
}

std::string_view name_of(Layout layout) {
    static constexpr std::array<std::string_view, layout_count> names{"dense", "bricks"};
    return names[index_of(layout)];
}

} // namespace carina
