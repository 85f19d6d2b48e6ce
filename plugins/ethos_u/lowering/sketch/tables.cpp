#include "ethos_u/lowering/sketch/tables.hpp"

#include <algorithm>

namespace carina::ethos_u {
namespace {

std::optional<Shift> shift_to(DataType type, std::span<const uint8_t> results, int first_input) {
    const Bounds bounds{value_of(results.front(), type), value_of(results.back(), type)};
    // The first input that reaches the top is not clamped, so it shows the offset.
    const auto top = std::ranges::find(results, results.back()) - results.begin();
    const int offset = bounds.max - first_input - static_cast<int>(top);
    for (size_t i = 0; i < results.size(); ++i) {
        if (bounds.min > bounds.max ||
            value_of(results[i], type) !=
                bounds.clamp(first_input + static_cast<int>(i) + offset)) {
            return std::nullopt;
        }
    }
    return Shift{type, offset, bounds};
}

} // namespace

std::optional<Shift> shift_of(const Bytes& function, DataType input) {
    const int first = bounds_of(input).min;
    const std::optional<Shift> same = shift_to(input, function.span(), first);
    const DataType other = input == DataType::Int8 ? DataType::UInt8 : DataType::Int8;
    return same ? same : shift_to(other, function.span(), first);
}

void set_copy(SketchTask& task) {
    task.kind = TaskKind::MaxPool; // The fastest way through the output stage.
    task.kernel = {};
    task.inputs.resize(1);
    task.output().type = task.input().type;
    task.arithmetic = {};
    task.copies = true;
    task.function = {};
}

void set_function(SketchTask& task, Bytes function) {
    set_copy(task);
    const DataType input = task.input().type;
    const std::optional<Shift> shift = shift_of(function, input);
    const bool clamps_only = shift && shift->type == input && shift->offset == 0;
    if (clamps_only && shift->bounds == bounds_of(input)) {
        return;
    }
    Arithmetic& arithmetic = task.arithmetic;
    task.copies = false;
    task.function = function;
    if (!shift) {
        arithmetic.table = std::move(function);
        return;
    }
    arithmetic.clamp_min = shift->bounds.min;
    arithmetic.clamp_max = shift->bounds.max;
    if (!clamps_only) {
        task.kind = TaskKind::AveragePool;
        task.output().type = shift->type;
        arithmetic.output_zero_point = shift->bounds.max;
        arithmetic.input_zero_point = shift->bounds.max - shift->offset;
    }
}

} // namespace carina::ethos_u
