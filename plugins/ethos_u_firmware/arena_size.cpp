#include "arena_size.hpp"

#include <carina/inference.hpp>

#include <algorithm>
#include <numeric>

namespace carina::firmware {
namespace {

constexpr int64_t fixed_bytes = 2048, bytes_per_tensor = 128, bytes_per_operator = 256;
constexpr int64_t bytes_per_channel = 8;   ///< A CPU kernel's multiplier and shift.
constexpr int64_t working_value_bytes = 4; ///< An accumulator, or a dequantised value.
constexpr int alignment = 16;

/// Kernels that work from their input straight to their output.
bool needs_no_buffer(const Operator& layer) {
    return layer.kind == OperatorKind::Quantise || layer.kind == OperatorKind::Dequantise ||
           layer.kind == OperatorKind::Reshape || layer.type == "ethos-u";
}

/// Working buffers live only while their kernel runs, so the largest is enough.
int64_t kernel_bytes(const Graph& model) {
    int64_t channels = 0;
    int64_t working_values = 0;
    for (const Operator& layer : model.operators) {
        int64_t values = 0;
        for (const auto* operands : {&layer.inputs, &layer.outputs}) {
            for (const TensorId id : *operands) {
                if (id != no_tensor && !needs_no_buffer(layer)) {
                    const Tensor& tensor = model.tensors[id];
                    const bool filter = tensor.constant() && tensor.shape.size() == 4;
                    values += tensor.constant() ? 0 : tensor.elements();
                    channels += filter ? std::max(tensor.shape.front(), tensor.shape.back())
                                       : std::ssize(tensor.quantisation.scales);
                }
            }
        }
        working_values = std::max(working_values, values);
    }
    return channels * bytes_per_channel + working_values * working_value_bytes;
}

int64_t unplanned_bytes(const Graph& model) {
    IdVector<TensorId, int64_t> sizes(model.tensors.size());
    for (const Operator& layer : model.operators) {
        for (const auto* operands : {&layer.inputs, &layer.outputs}) {
            for (const TensorId id : *operands) {
                if (id != no_tensor && !model.tensors[id].constant() &&
                    !model.tensors[id].arena_offset) {
                    sizes[id] = round_up(model.tensors[id].size_bytes(), alignment);
                }
            }
        }
    }
    return std::accumulate(sizes.begin(), sizes.end(), int64_t{0});
}

} // namespace

ArenaSize arena_size(const Graph& model, const ModelOutline& outline) {
    return {round_up(planned_arena_bytes(model), alignment),
            fixed_bytes + outline.tensors * bytes_per_tensor +
                outline.operators * bytes_per_operator,
            round_up(kernel_bytes(model), alignment),
            round_up(unplanned_bytes(model) + outline.nested_elements * working_value_bytes,
                     alignment)};
}

} // namespace carina::firmware
